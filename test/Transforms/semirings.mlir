// RUN: my-opt %s --ein-optimize=memory-limit=1024 | FileCheck %s
// RUN: my-opt %s --emit-bytecode | my-opt --ein-optimize=memory-limit=1024 | FileCheck %s

// CHECK-LABEL: @transposed_result
// CHECK: ein.einsum min_plus
// CHECK-NEXT: return
func.func @transposed_result(%a: tensor<2x3xi32>, %b: tensor<3x4xi32>) -> tensor<4x2xi32> {
  %0 = ein.einsum min_plus "ij,jk->ik" %a, %b : (tensor<2x3xi32>, tensor<3x4xi32>) -> tensor<2x4xi32>
  %1 = ein.transpose %0 axes [1, 0] : (tensor<2x4xi32>) -> tensor<4x2xi32>
  return %1 : tensor<4x2xi32>
}

// CHECK-LABEL: @split_label
// CHECK: ein.einsum log {{.*}} -> tensor<2x4xf32>
func.func @split_label(%a: tensor<3x2x5xf32>, %b: tensor<15x4xf32>) -> tensor<2x4xf32> {
  %0 = ein.transpose %a axes [1, 0, 2] : (tensor<3x2x5xf32>) -> tensor<2x3x5xf32>
  %1 = ein.reshape %0 to [2, 15] : (tensor<2x3x5xf32>) -> tensor<2x15xf32>
  %2 = ein.einsum log "ij,jk->ik" %1, %b : (tensor<2x15xf32>, tensor<15x4xf32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: @one_semiring_is_reordered
// CHECK-COUNT-2: ein.einsum max_plus {{.*}} -> tensor<9xf32>
func.func @one_semiring_is_reordered(%a: tensor<9x9xf32>, %v: tensor<9xf32>) -> tensor<9xf32> {
  %0 = ein.einsum max_plus "ij,jk->ik" %a, %a : (tensor<9x9xf32>, tensor<9x9xf32>) -> tensor<9x9xf32>
  %1 = ein.einsum max_plus "ij,j->i" %0, %v : (tensor<9x9xf32>, tensor<9xf32>) -> tensor<9xf32>
  return %1 : tensor<9xf32>
}

// CHECK-LABEL: @two_semirings_are_not
// CHECK: ein.einsum max_plus {{.*}} -> tensor<9x9xf32>
// CHECK: ein.einsum "
func.func @two_semirings_are_not(%a: tensor<9x9xf32>, %v: tensor<9xf32>) -> tensor<9xf32> {
  %0 = ein.einsum max_plus "ij,jk->ik" %a, %a : (tensor<9x9xf32>, tensor<9x9xf32>) -> tensor<9x9xf32>
  %1 = ein.einsum "ij,j->i" %0, %v : (tensor<9x9xf32>, tensor<9xf32>) -> tensor<9xf32>
  return %1 : tensor<9xf32>
}

// CHECK-LABEL: @siblings_of_two_semirings
// CHECK-NOT: tensor.concat
// CHECK: ein.einsum max_plus
// CHECK: ein.einsum min_plus
func.func @siblings_of_two_semirings(%a: tensor<1024x1024xf32>, %b: tensor<1024x4xf32>)
    -> (tensor<1024x4xf32>, tensor<1024x4xf32>) {
  %0 = ein.einsum max_plus "ij,jk->ik" %a, %b : (tensor<1024x1024xf32>, tensor<1024x4xf32>) -> tensor<1024x4xf32>
  %1 = ein.einsum min_plus "ij,jk->ik" %a, %b : (tensor<1024x1024xf32>, tensor<1024x4xf32>) -> tensor<1024x4xf32>
  return %0, %1 : tensor<1024x4xf32>, tensor<1024x4xf32>
}

// CHECK-LABEL: @slices
// CHECK: arith.constant 0x7F800000 : f32
// CHECK: scf.for
// CHECK-COUNT-2: ein.einsum min_plus
// CHECK: arith.minimumf
func.func @slices(%a: tensor<32x32xf32>) -> tensor<f32> {
  %0 = ein.einsum min_plus "ab,bc,ca->" %a, %a, %a
      : (tensor<32x32xf32>, tensor<32x32xf32>, tensor<32x32xf32>) -> tensor<f32>
  return %0 : tensor<f32>
}
