// RUN: my-opt %s -split-input-file --canonicalize=test-convergence | FileCheck %s

// CHECK-LABEL: func @transposed_operand
// CHECK-NEXT: ein.einsum "kij,k->ij" %arg0, %arg1
func.func @transposed_operand(%a: tensor<2x3x4xf32>, %b: tensor<2xf32>) -> tensor<3x4xf32> {
  %t = ein.transpose %a axes [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %y = ein.einsum "ijk,k" %t, %b : (tensor<3x4x2xf32>, tensor<2xf32>) -> tensor<3x4xf32>
  return %y : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: func @transpose_under_an_ellipsis
// CHECK-NEXT: ein.einsum "bak->ab" %arg0
func.func @transpose_under_an_ellipsis(%a: tensor<2x3x4xf32>) -> tensor<3x2xf32> {
  %t = ein.transpose %a axes [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %y = ein.einsum "...k->..." %t : (tensor<3x2x4xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: func @transposed_result
// CHECK-NEXT: %[[Y:.*]] = ein.einsum "ij,k->jki" %arg0, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @transposed_result(%a: tensor<2x3xf32>, %b: tensor<4xf32>) -> tensor<3x4x2xf32> {
  %y = ein.einsum "ij,k" %a, %b : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<2x3x4xf32>
  %t = ein.transpose %y axes [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  return %t : tensor<3x4x2xf32>
}

// -----

// CHECK-LABEL: func @shared_result_is_not_computed_twice
// CHECK-NEXT: ein.einsum
// CHECK-NEXT: ein.transpose
func.func @shared_result_is_not_computed_twice(%a: tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %y = ein.einsum "i,j" %a, %a : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %t = ein.transpose %y axes [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y, %t : tensor<2x2xf32>, tensor<2x2xf32>
}

// -----

// CHECK-LABEL: func @broadcast_operand
// CHECK-NEXT: ein.einsum "ij,bjk->bik" %arg0, %arg1
func.func @broadcast_operand(%a: tensor<3x1xf32>, %b: tensor<2x4x5xf32>) -> tensor<2x3x5xf32> {
  %wide = ein.broadcast %a to [2, 3, 4] : (tensor<3x1xf32>) -> tensor<2x3x4xf32>
  %y = ein.einsum "bij,bjk->bik" %wide, %b : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  return %y : tensor<2x3x5xf32>
}

// -----

// The sum has four terms, and one of the broadcasts must say so.
// CHECK-LABEL: func @last_broadcast_of_a_label_stays
// CHECK-NEXT: ein.broadcast
// CHECK-NEXT: ein.einsum
func.func @last_broadcast_of_a_label_stays(%a: tensor<1xf32>, %b: tensor<1xf32>) -> tensor<f32> {
  %0 = ein.broadcast %a to [4] : (tensor<1xf32>) -> tensor<4xf32>
  %1 = ein.broadcast %b to [4] : (tensor<1xf32>) -> tensor<4xf32>
  %y = ein.einsum "i,i" %0, %1 : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func @broadcast_into_a_diagonal_stays
// CHECK-NEXT: ein.broadcast
func.func @broadcast_into_a_diagonal_stays(%a: tensor<1x4xf32>, %b: tensor<4xf32>) -> tensor<f32> {
  %wide = ein.broadcast %a to [4, 4] : (tensor<1x4xf32>) -> tensor<4x4xf32>
  %y = ein.einsum "ii,i" %wide, %b : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func @permutation_is_a_view
// CHECK-NEXT: ein.transpose %arg0 axes [2, 0, 1]
// CHECK-NEXT: ein.einsum "iij->ij" %arg0
func.func @permutation_is_a_view(%a: tensor<2x2x4xf32>) -> (tensor<4x2x2xf32>, tensor<2x4xf32>) {
  %0 = ein.einsum "ijk->kij" %a : (tensor<2x2x4xf32>) -> tensor<4x2x2xf32>
  %1 = ein.einsum "iij->ij" %a : (tensor<2x2x4xf32>) -> tensor<2x4xf32>
  return %0, %1 : tensor<4x2x2xf32>, tensor<2x4xf32>
}

// -----

// The other operand may hold a NaN.
// CHECK-LABEL: func @product_with_zero_stays
// CHECK: ein.einsum
func.func @product_with_zero_stays(%a: tensor<4xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %y = ein.einsum "i,i" %a, %zero : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return %y : tensor<f32>
}
