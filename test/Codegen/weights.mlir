// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-kernels="cpu=x86-64-v2 threads=1" --split-input-file | FileCheck %s

// CHECK-LABEL: func @columns_from_a_constant
// CHECK: memref.get_global @packed
func.func @columns_from_a_constant(%x: tensor<?x2xf32>) -> tensor<?x4xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]> : tensor<4x2xf32>
  %y = ein.einsum "ik,jk->ij" %x, %w : (tensor<?x2xf32>, tensor<4x2xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}
// The elements are 1, 3, 5, 7, and then 2.
// CHECK: packed: "0x400000000000803F000040400000A0400000E04000000040

// -----

// CHECK-NOT: @packed
func.func @rows_from_a_constant(%x: tensor<?x2xf32>) -> tensor<4x?xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]> : tensor<4x2xf32>
  %y = ein.einsum "ik,jk->ji" %x, %w : (tensor<?x2xf32>, tensor<4x2xf32>) -> tensor<4x?xf32>
  return %y : tensor<4x?xf32>
}

// -----

// CHECK-LABEL: func @tied_weights
// CHECK-COUNT-2: memref.get_global @packed :
func.func @tied_weights(%x: tensor<?x2xf32>, %z: tensor<?x2xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>) {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]> : tensor<4x2xf32>
  %0 = ein.einsum "ik,jk->ij" %x, %w : (tensor<?x2xf32>, tensor<4x2xf32>) -> tensor<?x4xf32>
  %1 = ein.einsum "ik,jk->ij" %z, %w : (tensor<?x2xf32>, tensor<4x2xf32>) -> tensor<?x4xf32>
  return %0, %1 : tensor<?x4xf32>, tensor<?x4xf32>
}
