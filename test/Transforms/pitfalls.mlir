// Rewrites that look right and are not.
// RUN: my-opt %s -split-input-file --canonicalize | FileCheck %s --check-prefixes=CHECK,LOCAL
// RUN: my-opt %s -split-input-file --ein-optimize | FileCheck %s --check-prefixes=CHECK,WHOLE

// The -1 means 3 in one reshape and 5 in the other.
// CHECK-LABEL: func @shared_shape_expression
// CHECK: ein.reshape %arg0 to [3, 4]
// CHECK: ein.reshape %arg1 to [5, 4]
// CHECK: ein.reshape %arg2 to [-1, 4]
func.func @shared_shape_expression(%a: tensor<12xf32>, %b: tensor<20xf32>, %c: tensor<?xf32>)
    -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) {
  %shape = arith.constant dense<[-1, 4]> : tensor<2xi64>
  %0 = ein.reshape %a to %shape : (tensor<12xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  %1 = ein.reshape %b to %shape : (tensor<20xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  %2 = ein.reshape %c to %shape : (tensor<?xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %0, %1, %2 : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @no_wildcard_beside_zero
// CHECK: ein.reshape %arg0 to [%arg1, 0]
func.func @no_wildcard_beside_zero(%x: tensor<0xf32>, %n: index) -> tensor<?x0xf32> {
  %y = ein.reshape %x to [%n, 0] : (tensor<0xf32>) -> tensor<?x0xf32>
  return %y : tensor<?x0xf32>
}

// -----

// CHECK-LABEL: func @dynamic_extents_are_not_equal
// CHECK: ein.reshape
// CHECK: ein.broadcast
func.func @dynamic_extents_are_not_equal(%x: tensor<?x?xf32>, %v: tensor<?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?x?xf32>
  %m = tensor.dim %x, %c1 : tensor<?x?xf32>
  %0 = ein.reshape %x to [%m, %n] : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %1 = ein.broadcast %v to [%n] : (tensor<?xf32>) -> tensor<?xf32>
  return %0, %1 : tensor<?x?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: func @dynamic_extent_is_not_one
// CHECK: ein.transpose
// CHECK-NEXT: ein.contiguous
func.func @dynamic_extent_is_not_one(%x: tensor<?x4xf32>) -> tensor<4x?xf32> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<?x4xf32>) -> tensor<4x?xf32>
  %1 = ein.contiguous %0 : tensor<4x?xf32>
  return %1 : tensor<4x?xf32>
}

// -----

// CHECK-LABEL: func @zero_stays_literal_in_a_merge
// CHECK-NEXT: ein.reshape %arg0 to [0, 5] : (tensor<3x0xf32>) -> tensor<0x5xf32>
func.func @zero_stays_literal_in_a_merge(%x: tensor<3x0xf32>) -> tensor<0x5xf32> {
  %0 = ein.reshape %x to [0, 7] : (tensor<3x0xf32>) -> tensor<0x7xf32>
  %1 = ein.reshape %0 to [-1, 5] : (tensor<0x7xf32>) -> tensor<0x5xf32>
  return %1 : tensor<0x5xf32>
}

// -----

// CHECK-LABEL: func @check_outlives_its_reshape
// WHOLE: einrt.assert {{.*}} elements do not divide by 5
// CHECK-NOT: ein.reshape
// CHECK: return %arg0
func.func @check_outlives_its_reshape(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = ein.reshape %x to [-1, 5] : (tensor<?xf32>) -> tensor<?x5xf32>
  %1 = ein.reshape %0 to [-1] : (tensor<?x5xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @merging_reshape_keeps_its_copy
// CHECK-NEXT: ein.transpose
// CHECK-NEXT: ein.contiguous
// CHECK-NEXT: ein.reshape
func.func @merging_reshape_keeps_its_copy(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = ein.contiguous %0 : tensor<3x2xf32>
  %2 = ein.reshape %1 to [6] : (tensor<3x2xf32>) -> tensor<6xf32>
  return %2 : tensor<6xf32>
}

// -----

// The copy may go only because the elementwise op writes row-major, so the
// transpose must stay before that op.
// CHECK-LABEL: func @merging_reshape_through_an_elementwise_op
// CHECK-NEXT: %[[T:.*]] = ein.transpose %arg0
// CHECK-NEXT: %[[E:.*]] = math.exp %[[T]]
// CHECK-NEXT: ein.reshape %[[E]]
func.func @merging_reshape_through_an_elementwise_op(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = ein.contiguous %0 : tensor<3x2xf32>
  %2 = math.exp %1 : tensor<3x2xf32>
  %3 = ein.reshape %2 to [6] : (tensor<3x2xf32>) -> tensor<6xf32>
  return %3 : tensor<6xf32>
}

// -----

// Either operand could split the label, but not both, as their factors differ.
// CHECK-LABEL: func @copies_on_two_operands
// LOCAL: ein.contiguous
// CHECK: ein.contiguous
// CHECK-NOT: ein.contiguous
func.func @copies_on_two_operands(%a: tensor<2x3xf32>, %b: tensor<3x2xf32>) -> tensor<f32> {
  %at = ein.transpose %a axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %bt = ein.transpose %b axes [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %ac = ein.contiguous %at : tensor<3x2xf32>
  %bc = ein.contiguous %bt : tensor<2x3xf32>
  %0 = ein.reshape %ac to [6] : (tensor<3x2xf32>) -> tensor<6xf32>
  %1 = ein.reshape %bc to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
  %y = ein.einsum "i,i" %0, %1 : (tensor<6xf32>, tensor<6xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// The column's last stride is 1, which says nothing, as that axis has extent 1.
// CHECK-LABEL: func @stride_of_a_unit_axis
// CHECK: ein.contiguous
func.func @stride_of_a_unit_axis(%x: tensor<4x4xf32>) -> tensor<4x1xf32> {
  %0 = tensor.extract_slice %x[0, 0] [4, 1] [1, 1] : tensor<4x4xf32> to tensor<4x1xf32>
  %1 = ein.contiguous %0 : tensor<4x1xf32>
  return %1 : tensor<4x1xf32>
}

// -----

// Nor does an odd stride on such an axis force a copy.
// CHECK-LABEL: func @unit_axis_between_neighbours
// CHECK-NOT: ein.contiguous
func.func @unit_axis_between_neighbours(%x: tensor<1x2x3xf32>) -> tensor<6xf32> {
  %0 = ein.transpose %x axes [1, 0, 2] : (tensor<1x2x3xf32>) -> tensor<2x1x3xf32>
  %1 = ein.contiguous %0 : tensor<2x1x3xf32>
  %2 = ein.reshape %1 to [6] : (tensor<2x1x3xf32>) -> tensor<6xf32>
  return %2 : tensor<6xf32>
}
