// Upstream's passes get extents from the same rules.
// RUN: my-opt %s --resolve-ranked-shaped-type-result-dims | FileCheck %s --implicit-check-not=ein.

// CHECK-LABEL: func @reshape
// CHECK: %[[N:.*]] = tensor.dim %arg0, %c0
// CHECK: %[[THRICE:.*]] = arith.muli %[[N]], %c3
// CHECK: return %[[THRICE]]
func.func @reshape(%x: tensor<?x12xf32>) -> index {
  %c0 = arith.constant 0 : index
  %y = ein.reshape %x to [-1, 4] : (tensor<?x12xf32>) -> tensor<?x4xf32>
  %n = tensor.dim %y, %c0 : tensor<?x4xf32>
  return %n : index
}

// CHECK-LABEL: func @either_operand_may_stretch
// CHECK: %[[A:.*]] = tensor.dim %arg0
// CHECK: %[[IS_ONE:.*]] = arith.cmpi eq, %[[A]], %c1
// CHECK: %[[B:.*]] = tensor.dim %arg1
// CHECK: arith.select %[[IS_ONE]], %[[B]], %[[A]]
func.func @either_operand_may_stretch(%a: tensor<?xf32>, %b: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %y = ein.einsum "i,i->i" %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  return %n : index
}
