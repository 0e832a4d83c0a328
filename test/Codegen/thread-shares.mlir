// REQUIRES: target-x86
// RUN: my-opt %s --split-input-file --ein-to-plans='cpu=znver3 threads=2' | FileCheck %s

// This product is too small to wake a thread for.
// CHECK-LABEL: func @once
// CHECK: plan #einrt.plan<product
// CHECK-NOT: threads = 2
func.func @once(%x: tensor<1x352xf32>) -> tensor<1x352xf32> {
  %w = arith.constant dense_resource<weights> : tensor<352x352xf32>
  %y = ein.einsum "ik,kj->ij" %x, %w : (tensor<1x352xf32>, tensor<352x352xf32>) -> tensor<1x352xf32>
  return %y : tensor<1x352xf32>
}

// -----

// In a loop the threads are awake.
// CHECK-LABEL: func @recurrent
// CHECK: plan #einrt.plan<product
// CHECK: threads = 2
func.func @recurrent(%x: tensor<1x352xf32>, %count: index) -> tensor<1x352xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %w = arith.constant dense_resource<weights> : tensor<352x352xf32>
  %last = scf.for %step = %c0 to %count step %c1 iter_args(%state = %x) -> tensor<1x352xf32> {
    %y = ein.einsum "ik,kj->ij" %state, %w : (tensor<1x352xf32>, tensor<352x352xf32>) -> tensor<1x352xf32>
    scf.yield %y : tensor<1x352xf32>
  }
  return %last : tensor<1x352xf32>
}

// -----

// A chain would give each thread some channels of every pixel to write.
// CHECK-LABEL: func @channels_last
// CHECK-NOT: #einrt.plan<chain
func.func @channels_last(%x: tensor<3x224x224xf32>) -> (tensor<3x224x224xi8>, tensor<224x224x3xi8>) {
  %y = arith.fptosi %x : tensor<3x224x224xf32> to tensor<3x224x224xi8>
  %z = ein.transpose %y axes [1, 2, 0] : (tensor<3x224x224xi8>) -> tensor<224x224x3xi8>
  return %y, %z : tensor<3x224x224xi8>, tensor<224x224x3xi8>
}

// -----

// In grains of 8, one thread would get 32 of the 49 rows.
// CHECK-LABEL: func @few_rows
// CHECK: plan #einrt.plan<chain
// CHECK: tasks = {spare = [0], threads = 2}
func.func @few_rows(%x: tensor<49x64xf32>, %a: tensor<64x256xf32>, %b: tensor<256x64xf32>) -> tensor<49x64xf32> {
  %y = ein.einsum "ik,kj->ij" %x, %a : (tensor<49x64xf32>, tensor<64x256xf32>) -> tensor<49x256xf32>
  %z = math.absf %y : tensor<49x256xf32>
  %r = ein.einsum "ik,kj->ij" %z, %b : (tensor<49x256xf32>, tensor<256x64xf32>) -> tensor<49x64xf32>
  return %r : tensor<49x64xf32>
}
