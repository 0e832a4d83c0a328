// RUN: einc run %s | FileCheck %s
// RUN: my-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg-named))' | FileCheck %s --check-prefix=UPSTREAM

// UPSTREAM: arith.constant -3.40282347E+38 : f32
// UPSTREAM-NOT: 0x7FC00000

// The first and the last window also hold padding.
// CHECK: [nan, nan, 1, 1, -inf, -inf]
func.func @main() -> tensor<6xf32> {
  %x = arith.constant dense<[[[[0x7FC00000], [0x7FC00000], [1.0], [0x7FC00000], [0xFF800000]]]]> : tensor<1x1x5x1xf32>
  %y = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, nan_mode = IGNORE} : (tensor<1x1x5x1xf32>) -> tensor<1x1x6x1xf32>
  %row = tensor.collapse_shape %y [[0, 1, 2, 3]] : tensor<1x1x6x1xf32> into tensor<6xf32>
  return %row : tensor<6xf32>
}
