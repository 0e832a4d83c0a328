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

// -----

// A resource without data is packed by the loader. The 3 columns that fill no panel of 8 get a
// kernel of their own.
// CHECK: memref.global {{.*}} @packed : memref<80xf32> = dense_resource<elsewhere> {{.*}}einrt.packing = array<i64: 0, 5, 32, 2, 172, 32, 1>
func.func @any_width(%x: tensor<?x2xf32>) -> tensor<?x43xf32> {
  %w = arith.constant dense_resource<elsewhere> : tensor<2x43xf32>
  %y = ein.einsum "ik,kj->ij" %x, %w : (tensor<?x2xf32>, tensor<2x43xf32>) -> tensor<?x43xf32>
  return %y : tensor<?x43xf32>
}
