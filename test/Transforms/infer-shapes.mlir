// RUN: my-opt %s -split-input-file --ein-infer-shapes | FileCheck %s

// CHECK-LABEL: func @through_casts_and_elementwise_ops
// CHECK-SAME: -> tensor<2x5xf32>
// CHECK-NEXT: ein.einsum {{.*}} -> tensor<2x5xf32>
// CHECK-NEXT: math.exp %{{.*}} : tensor<2x5xf32>
// CHECK-NEXT: return
func.func @through_casts_and_elementwise_ops(%a: tensor<2x3xf32>, %b: tensor<3x5xf32>) -> tensor<?x?xf32> {
  %0 = ein.einsum "ij,jk" %a, %b : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<*xf32>
  %1 = tensor.cast %0 : tensor<*xf32> to tensor<?x?xf32>
  %2 = math.exp %1 : tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @symbols_cancel
// CHECK-SAME: -> tensor<?x?x3x4xf32>
func.func @symbols_cancel(%x: tensor<?x?x12xf32>) -> tensor<*xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = tensor.dim %x, %c0 : tensor<?x?x12xf32>
  %s = tensor.dim %x, %c1 : tensor<?x?x12xf32>
  %y = ein.reshape %x to [%b, %s, -1, 4] : (tensor<?x?x12xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: func @elementwise_operands_agree
// CHECK: %[[B:.*]] = tensor.cast %arg1 : tensor<?xf32> to tensor<4xf32>
// CHECK: arith.cmpf olt, %arg0, %[[B]] : tensor<4xf32>
func.func @elementwise_operands_agree(%a: tensor<4xf32>, %b: tensor<?xf32>) -> tensor<?xi1> {
  %0 = tensor.cast %a : tensor<4xf32> to tensor<?xf32>
  %1 = arith.cmpf olt, %0, %b : tensor<?xf32>
  return %1 : tensor<?xi1>
}

// -----

// CHECK-LABEL: func private @flatten
// CHECK-SAME: -> tensor<?xf32>
func.func private @flatten(%x: tensor<?x?xf32>) -> tensor<*xf32> {
  %y = ein.reshape %x to [-1] : (tensor<?x?xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK-LABEL: func @through_a_call
// CHECK-SAME: -> tensor<6xf32>
// CHECK: call @flatten(%{{.*}}) : (tensor<?x?xf32>) -> tensor<?xf32>
func.func @through_a_call(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %0 = tensor.cast %x : tensor<2x3xf32> to tensor<?x?xf32>
  %1 = call @flatten(%0) : (tensor<?x?xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// CHECK-LABEL: func @rigid_users_get_a_cast
// CHECK: ein.transpose {{.*}} -> tensor<3x2xf32>
// CHECK-NEXT: %[[VAGUE:.*]] = tensor.cast
// CHECK-NEXT: call @sink(%[[VAGUE]])
func.func private @sink(tensor<*xf32>)
func.func @rigid_users_get_a_cast(%x: tensor<2x3xf32>) {
  %0 = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<*xf32>
  call @sink(%0) : (tensor<*xf32>) -> ()
  return
}

// -----

// CHECK-LABEL: func @two_returns_keep_the_signature
// CHECK-SAME: -> tensor<?xf32>
func.func @two_returns_keep_the_signature(%a: tensor<2xf32>, %b: tensor<3xf32>, %flag: i1) -> tensor<?xf32> {
  cf.cond_br %flag, ^first, ^second
^first:
  %0 = tensor.cast %a : tensor<2xf32> to tensor<?xf32>
  return %0 : tensor<?xf32>
^second:
  %1 = tensor.cast %b : tensor<3xf32> to tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @unranked_branches_get_a_rank
// CHECK-SAME: -> tensor<3x2xf32>
func.func @unranked_branches_get_a_rank(%a: tensor<2x3xf32>, %b: tensor<6xf32>, %flag: i1) -> tensor<*xf32> {
  %y = scf.if %flag -> tensor<*xf32> {
    %0 = ein.transpose %a axes [1, 0] : (tensor<2x3xf32>) -> tensor<*xf32>
    scf.yield %0 : tensor<*xf32>
  } else {
    %1 = ein.reshape %b to [3, -1] : (tensor<6xf32>) -> tensor<*xf32>
    scf.yield %1 : tensor<*xf32>
  }
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: func @unranked_operand
// CHECK-SAME: -> (tensor<?x4xf32>, tensor<?x?xf32>, tensor<*xf32>)
func.func @unranked_operand(%x: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {
  %0 = ein.reshape %x to [-1, 4] : (tensor<*xf32>) -> tensor<*xf32>
  %1 = ein.transpose %x axes [1, 0] : (tensor<*xf32>) -> tensor<*xf32>
  %2 = ein.unsqueeze %x axes [0] : (tensor<*xf32>) -> tensor<*xf32>
  return %0, %1, %2 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
}

// -----

// CHECK-LABEL: func @in_a_nested_module
// CHECK-SAME: -> tensor<6xf32>
module {
  module @inner {
    func.func @in_a_nested_module(%x: tensor<2x3xf32>) -> tensor<*xf32> {
      %y = ein.reshape %x to [-1] : (tensor<2x3xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }
  }
}
