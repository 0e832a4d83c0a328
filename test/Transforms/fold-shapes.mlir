// RUN: my-opt %s -split-input-file --ein-fold-shapes | FileCheck %s

// Canonicalization looks only at an op's producers, and would miss this fact.
// CHECK-LABEL: func @fact_of_an_unrelated_op
// CHECK: ein.broadcast %arg1 to [6]
func.func @fact_of_an_unrelated_op(%x: tensor<?xf32>, %s: tensor<f32>) -> (tensor<2x3xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %0 = ein.reshape %x to [2, 3] : (tensor<?xf32>) -> tensor<2x3xf32>
  %1 = ein.broadcast %s to [%n] : (tensor<f32>) -> tensor<?xf32>
  return %0, %1 : tensor<2x3xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: func @dim_frees_its_source
// CHECK-NOT: ein.
// CHECK: tensor.dim %arg0
// CHECK: %[[N:.*]] = arith.muli
// CHECK-NEXT: return %[[N]]
func.func @dim_frees_its_source(%x: tensor<?x4xf32>) -> index {
  %c0 = arith.constant 0 : index
  %y = ein.reshape %x to [-1] : (tensor<?x4xf32>) -> tensor<?xf32>
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  return %n : index
}

// -----

// CHECK-LABEL: func @proven_assertions_go
// CHECK: "first"
// CHECK-NOT: einrt.assert
func.func @proven_assertions_go(%n: index) {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %0 = arith.cmpi sge, %n, %c4 : index
  einrt.assert %0, ["first"]
  %1 = arith.cmpi sgt, %n, %c2 : index
  einrt.assert %1, ["implied"]
  return
}

// -----

// A cast is no proof of the assertion that guards it.
// CHECK-LABEL: func @assertion_before_a_cast_stays
// CHECK: einrt.assert
func.func @assertion_before_a_cast_stays(%x: tensor<?xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %ok = arith.cmpi eq, %n, %c4 : index
  einrt.assert %ok, ["not 4"]
  %y = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  return %y : tensor<4xf32>
}
