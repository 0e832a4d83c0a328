// RUN: my-opt %s --split-input-file --ein-to-buffers=entry=main | FileCheck %s

// CHECK-LABEL: func @main(%arg0: memref<8xf32>
// CHECK-SAME: einrt.updates = array<i64: 0>
// CHECK: %[[FROM:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK: %[[TO:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK: %[[DIFFER:.*]] = arith.cmpi ne, %[[FROM]], %[[TO]]
// CHECK: scf.if %[[DIFFER]] {
// CHECK-NEXT: linalg.copy ins(%arg0
// CHECK-NEXT: }
// CHECK: linalg.copy ins(%arg1
func.func @main(%cache: tensor<8xf32>, %new: tensor<2xf32>) -> tensor<8xf32> {
  %0 = tensor.insert_slice %new into %cache[3] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

// A cache that may grow is filled only together with the copy.
// CHECK-LABEL: func @main(%arg0: memref<?xf32>
// CHECK-SAME: einrt.updates = array<i64: 0>
// CHECK-NOT: linalg.fill
// CHECK: %[[DIFFER:.*]] = arith.cmpi ne
// CHECK: %[[COPIES:.*]] = arith.ori %[[DIFFER]]
// CHECK: scf.if %[[COPIES]]
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: linalg.copy ins(%arg0
func.func @main(%cache: tensor<?xf32>, %new: tensor<2xf32>, %length: index) -> tensor<?xf32> {
  %first = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %size = tensor.dim %cache, %first : tensor<?xf32>
  %empty = tensor.empty(%length) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %0 = tensor.insert_slice %cache into %zeros[0] [%size] [1] : tensor<?xf32> into tensor<?xf32>
  %1 = tensor.insert_slice %new into %0[3] [2] [1] : tensor<2xf32> into tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// The argument is read after the copy.
// CHECK-LABEL: func @main(%arg0: memref<9xf32>
// CHECK-NOT: einrt.updates
// CHECK-NOT: scf.if
func.func @main(%cache: tensor<9xf32>) -> tensor<9xf32> {
  %0 = tensor.extract_slice %cache[0] [4] [1] : tensor<9xf32> to tensor<4xf32>
  %1 = tensor.insert_slice %0 into %cache[1] [4] [1] : tensor<4xf32> into tensor<9xf32>
  return %1 : tensor<9xf32>
}

// -----

// The next op writes the whole result.
// CHECK-LABEL: func @main(%arg0: memref<4x4xf32>
// CHECK-NOT: einrt.updates
// CHECK-NOT: scf.if
func.func @main(%sums: tensor<4x4xf32>, %x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = linalg.matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>)
      outs(%sums : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

// The result's shape is known before the loop, which only writes into it.
// CHECK-LABEL: func @main(%arg0: memref<?xi8>
// CHECK-SAME: einrt.updates = array<i64: 0>
// CHECK: einrt.declare_results
// CHECK: scf.for
// CHECK-NOT: linalg.copy
func.func @main(%cache: tensor<?xi8>, %new: i8, %count: index) -> tensor<?xi8> {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %0 = scf.for %i = %first to %count step %step iter_args(%old = %cache) -> tensor<?xi8> {
    %1 = tensor.insert %new into %old[%i] : tensor<?xi8>
    scf.yield %1 : tensor<?xi8>
  }
  return %0 : tensor<?xi8>
}
