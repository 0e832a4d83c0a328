// RUN: my-opt %s --canonicalize=test-convergence | FileCheck %s

// Upstream turns the `dim` of these results into arithmetic, which must stay.

// CHECK-LABEL: func @dim_of_a_result
// CHECK: ein.broadcast
func.func @dim_of_a_result(%x: tensor<?x?xf32>, %n: i64, %one: tensor<f32>) -> (tensor<?x?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %wanted = arith.index_cast %n : i64 to index
  %count = arith.minui %rows, %wanted : index
  %slice = tensor.extract_slice %x[0, 0] [%count, 1] [1, 1] : tensor<?x?xf32> to tensor<?xf32>
  %length = tensor.dim %slice, %c0 : tensor<?xf32>
  %y = ein.broadcast %one to [%length, %count] : (tensor<f32>) -> tensor<?x?xf32>
  return %y, %slice : tensor<?x?xf32>, tensor<?xf32>
}
