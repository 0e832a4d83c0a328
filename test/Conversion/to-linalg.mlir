// RUN: my-opt %s -split-input-file --convert-ein-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=ein. --implicit-check-not=einrt.

// CHECK-LABEL: func @transpose_goes_into_the_maps
// CHECK-NOT: linalg.transpose
// CHECK: linalg.fill
// CHECK-NEXT: linalg.generic
// CHECK-SAME: (d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>
// CHECK-SAME: ["parallel", "parallel", "reduction"]
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
func.func @transpose_goes_into_the_maps(%a: tensor<3x2xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %t = ein.transpose %a axes [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %y = ein.einsum "ij,jk" %t, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// -----

// CHECK-LABEL: func @diagonal_and_unit_extent
// CHECK-NOT: linalg.fill
// CHECK: linalg.generic {{.*}}(d0) -> (d0, d0)>, affine_map<(d0) -> (0)>
// CHECK: arith.andi
func.func @diagonal_and_unit_extent(%a: tensor<3x3xi1>, %b: tensor<1xi1>) -> tensor<3xi1> {
  %y = ein.einsum "ii,i->i" %a, %b : (tensor<3x3xi1>, tensor<1xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: func @half_precision_sums_in_f32
// CHECK: arith.extf
// CHECK-NEXT: arith.addf {{.*}} : f32
// CHECK: arith.truncf
func.func @half_precision_sums_in_f32(%a: tensor<9xbf16>) -> tensor<bf16> {
  %y = ein.einsum "i->" %a : (tensor<9xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}

// -----

// CHECK-LABEL: func @dynamic_extent_may_stretch
// CHECK: cf.assert %{{.*}}, "{{.*}}to-linalg.mlir{{.*}}: error: cannot broadcast [?] to [4]"
// CHECK: linalg.index 0
// CHECK: tensor.extract %arg0
func.func @dynamic_extent_may_stretch(%x: tensor<?xf32>) -> tensor<4xf32> {
  %y = ein.broadcast %x to [4] : (tensor<?xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: func @broadcast_goes_into_an_elementwise_op
// CHECK: linalg.generic {{.*}}(d0, d1) -> (d0, 0)>{{.*}} ins(%arg0, %arg1 :
// CHECK-NOT: linalg.generic
func.func @broadcast_goes_into_an_elementwise_op(%a: tensor<2x1xf32>, %b: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %wide = ein.broadcast %a to [2, 3] : (tensor<2x1xf32>) -> tensor<2x3xf32>
  %y = arith.addf %wide, %b : tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: func @reshapes
// CHECK: tensor.expand_shape %arg0 {{\[\[}}0], [1, 2]]
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape %arg0 {{\[\[}}0, 1]]
// CHECK: tensor.expand_shape %[[FLAT]] {{\[\[}}0, 1]]
// CHECK: tensor.collapse_shape %arg1 []
func.func @reshapes(%x: tensor<?x6xf32>, %one: tensor<1x1xf32>) -> (tensor<?x2x3xf32>, tensor<3x?xf32>, tensor<f32>) {
  %0 = ein.reshape %x to [-1, 2, 3] : (tensor<?x6xf32>) -> tensor<?x2x3xf32>
  %1 = ein.reshape %x to [3, -1] : (tensor<?x6xf32>) -> tensor<3x?xf32>
  %2 = ein.squeeze %one : (tensor<1x1xf32>) -> tensor<f32>
  return %0, %1, %2 : tensor<?x2x3xf32>, tensor<3x?xf32>, tensor<f32>
}

// -----

// CHECK-LABEL: func @transpose_and_copy
// CHECK: linalg.transpose {{.*}} permutation = [2, 0, 1]
// CHECK-NOT: linalg.copy
func.func @transpose_and_copy(%x: tensor<2x3x?xf32>) -> tensor<?x2x3xf32> {
  %0 = ein.transpose %x axes [-1, 0, 1] : (tensor<2x3x?xf32>) -> tensor<?x2x3xf32>
  %1 = ein.contiguous %0 : tensor<?x2x3xf32>
  return %1 : tensor<?x2x3xf32>
}

// -----

// CHECK-LABEL: func @invalid_op_that_may_not_run
// CHECK: cf.assert %false, "{{.*}}: error: cannot broadcast [2] to [5]"
func.func @invalid_op_that_may_not_run(%x: tensor<2xf32>, %flag: i1) {
  %c5 = arith.constant 5 : index
  scf.if %flag {
    %y = ein.broadcast %x to [%c5] : (tensor<2xf32>) -> tensor<?xf32>
  }
  return
}

// -----

// CHECK-LABEL: func @unknown_extents_to_rank_0
// CHECK: return {{.*}} : tensor<f32>
func.func @unknown_extents_to_rank_0(%x: tensor<?x?xf32>) -> tensor<f32> {
  %y = ein.reshape %x to [] : (tensor<?x?xf32>) -> tensor<f32>
  return %y : tensor<f32>
}
