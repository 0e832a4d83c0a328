// RUN: einc run %s | FileCheck %s
// RUN: my-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg-named, tosa-to-linalg))' | FileCheck %s --check-prefix=UPSTREAM

// UPSTREAM: arith.constant -3.40282347E+38 : f32

// CHECK: [-inf, inf]
// CHECK: [-inf, inf]
// CHECK: [-inf, inf]
// CHECK: [1]
// A bound that the program itself gives stays finite.
// CHECK-COUNT-3: -3.402823e+38
!pairs = tensor<1x1x2x2xf32>
!ones = tensor<1x1x1x2xf32>
func.func @main() -> (!ones, !ones, !ones, tensor<1xi32>, !pairs, f32) {
  %x = arith.constant dense<[[[[0xFF800000, 0x7F800000], [0xFF800000, 0x7F800000]]]]> : !pairs
  %most = tosa.reduce_max %x {axis = 2 : i32} : (!pairs) -> !ones
  %least = tosa.reduce_min %x {axis = 2 : i32} : (!pairs) -> !ones
  %pooled = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>} : (!pairs) -> !ones
  %row = arith.constant dense<[[0xFF800000, 0xFF7FFFFF]]> : tensor<1x2xf32>
  %place = tosa.argmax %row {axis = 1 : i32} : (tensor<1x2xf32>) -> tensor<1xi32>
  %clamped = tosa.clamp %x {min_val = 0xFF7FFFFF : f32, max_val = 0.0 : f32} : (!pairs) -> !pairs
  %given = arith.constant 0xFF7FFFFF : f32
  return %most, %least, %pooled, %place, %clamped, %given : !ones, !ones, !ones, tensor<1xi32>, !pairs, f32
}
