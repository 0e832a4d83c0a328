// RUN: my-opt %s --ein-simplify | FileCheck %s --check-prefixes=CHECK,SHAPES
// RUN: my-opt %s --ein-simplify=evaluate-shapes=false | FileCheck %s --check-prefixes=CHECK,PLAIN

// The option leaves out only the patterns that evaluate shapes.
// CHECK-LABEL: func @extent_of_a_view
// CHECK-NOT: arith.addi
// SHAPES: %[[EXTENT:.*]] = tensor.dim %arg0
// PLAIN: %[[TURNED:.*]] = ein.transpose %arg0
// PLAIN: %[[EXTENT:.*]] = tensor.dim %[[TURNED]]
// CHECK-NEXT: return %[[EXTENT]]
func.func @extent_of_a_view(%x: tensor<?x4xf32>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %axis = arith.addi %c0, %c1 : index
  %turned = ein.transpose %x axes [1, 0] : (tensor<?x4xf32>) -> tensor<4x?xf32>
  %extent = tensor.dim %turned, %axis : tensor<4x?xf32>
  return %extent : index
}
