// RUN: my-opt %s --ein-from-tosa --ein-optimize | FileCheck %s --implicit-check-not=tosa --implicit-check-not=transpose
// RUN: einc run %s | FileCheck %s --check-prefix=RESULT

// CHECK-LABEL: func @product
// CHECK: ein.einsum
func.func @product(%a: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %t = tosa.transpose %a {perms = array<i32: 0, 2, 1>} : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %y = tosa.matmul %t, %a, %zero, %zero : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}

// RESULT: 10{{.*}} 14
// RESULT: 14{{.*}} 20
func.func @main() -> tensor<1x2x2xf32> {
  %a = "tosa.const"() {values = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>} : () -> tensor<1x2x2xf32>
  %y = call @product(%a) : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}
