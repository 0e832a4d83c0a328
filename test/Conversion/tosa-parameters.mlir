// RUN: my-opt %s --ein-from-tosa | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: func @computed_zero_points
// CHECK: linalg.batch_matmul
func.func @computed_zero_points(%x: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %scalar = "tosa.const"() {values = dense<0> : tensor<i32>} : () -> tensor<i32>
  %shape = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %vector = tosa.reshape %scalar, %shape : (tensor<i32>, !tosa.shape<1>) -> tensor<1xi32>
  %left = tosa.cast %vector : (tensor<1xi32>) -> tensor<1xf32>
  %zero = arith.constant 0.0 : f32
  %right = tensor.from_elements %zero : tensor<1xf32>
  %y = tosa.matmul %x, %x, %left, %right : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}

// CHECK-LABEL: func @idle_ops_without_a_conversion
// CHECK-NEXT: return %arg0
func.func @idle_ops_without_a_conversion(%x: tensor<1x?x?x2xf32>) -> tensor<1x?x?x2xf32> {
  %ones = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zeros = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %unused = tosa.add_shape %ones, %ones : (!tosa.shape<4>, !tosa.shape<4>) -> !tosa.shape<4>
  %y = tosa.resize %x, %ones, %zeros, %zeros {mode = BILINEAR} : (tensor<1x?x?x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x?x?x2xf32>
  return %y : tensor<1x?x?x2xf32>
}
