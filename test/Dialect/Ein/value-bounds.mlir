// RUN: my-opt %s --pass-pipeline='builtin.module(func.func(affine-simplify-min-max))' | FileCheck %s

// Upstream's analysis knows that the result has 3 times the rows of the operand, and so no fewer.
// CHECK-LABEL: func @affine
// CHECK-NOT: affine.min
func.func @affine(%x: tensor<?x12xf32>, %w: tensor<4x5xf32>) -> index {
  %c0 = arith.constant 0 : index
  %r = ein.reshape %x to [-1, 4] : (tensor<?x12xf32>) -> tensor<?x4xf32>
  %y = ein.einsum "ik,kj->ji" %r, %w : (tensor<?x4xf32>, tensor<4x5xf32>) -> tensor<5x?xf32>
  %t = ein.transpose %y axes [1, 0] : (tensor<5x?xf32>) -> tensor<?x5xf32>
  %rows = tensor.dim %x, %c0 : tensor<?x12xf32>
  %more = tensor.dim %t, %c0 : tensor<?x5xf32>
  %least = affine.min affine_map<()[a, b] -> (a * 3 + 1, b)>()[%rows, %more]
  return %least : index
}

// An extent that may stretch is not that of the first operand.
// CHECK-LABEL: func @stretches
// CHECK: affine.min
func.func @stretches(%x: tensor<?xf32>, %w: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %y = ein.einsum "i,i->i" %x, %w : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %first = tensor.dim %x, %c0 : tensor<?xf32>
  %own = tensor.dim %y, %c0 : tensor<?xf32>
  %least = affine.min affine_map<()[a, b] -> (a + 1, b)>()[%first, %own]
  return %least : index
}
