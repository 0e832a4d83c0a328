// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-plans="cpu=x86-64-v2 threads=1" --split-input-file | FileCheck %s

// Two products compute the weights in their own loops, from one packed copy of the bytes and one
// of the scales.
// CHECK-LABEL: func @shared_blocks
// CHECK-NOT:     memref.alloc() {{.*}}x8x16xf32>
// CHECK-DAG:   memref.global {{.*}} : memref<256xi8> = dense_resource<bytes> {{.*}}einrt.packing
// CHECK-DAG:   memref.global {{.*}} : memref<32xf32> = dense_resource<scales> {{.*}}einrt.packing
// CHECK:       einrt.nest
// CHECK:         arith.sitofp
// CHECK:         %[[WEIGHT:.*]] = arith.mulf
// CHECK-NEXT:    einrt.sum {{.*}} %[[WEIGHT]] by "fma"
func.func @shared_blocks(%x: tensor<?x16xf32>, %z: tensor<?x16xf32>) -> (tensor<?x16xf32>, tensor<?x16xf32>) {
  %bytes = arith.constant dense_resource<bytes> : tensor<2x8x16xi8>
  %scales = arith.constant dense_resource<scales> : tensor<2x1x16xf32>
  %floats = arith.sitofp %bytes : tensor<2x8x16xi8> to tensor<2x8x16xf32>
  %spread = ein.broadcast %scales to [2, 8, 16] : (tensor<2x1x16xf32>) -> tensor<2x8x16xf32>
  %blocks = arith.mulf %floats, %spread : tensor<2x8x16xf32>
  %w = ein.reshape %blocks to [16, 16] : (tensor<2x8x16xf32>) -> tensor<16x16xf32>
  %0 = ein.einsum "ik,kj->ij" %x, %w : (tensor<?x16xf32>, tensor<16x16xf32>) -> tensor<?x16xf32>
  %1 = ein.einsum "ik,kj->ij" %z, %w : (tensor<?x16xf32>, tensor<16x16xf32>) -> tensor<?x16xf32>
  return %0, %1 : tensor<?x16xf32>, tensor<?x16xf32>
}

// -----

// No split of the loops serves both 6 x 4 and 4 x 6, so the weights are stored.
// CHECK-LABEL: func @no_common_loops
// CHECK:         memref.alloc() {{.*}} : memref<6x4xf32>
func.func @no_common_loops(%x: tensor<?x4xf32>) -> tensor<?x6xf32> {
  %bytes = arith.constant dense_resource<bytes> : tensor<6x4xi8>
  %scales = arith.constant dense_resource<scales> : tensor<6x1xf32>
  %floats = arith.sitofp %bytes : tensor<6x4xi8> to tensor<6x4xf32>
  %spread = ein.broadcast %scales to [6, 4] : (tensor<6x1xf32>) -> tensor<6x4xf32>
  %blocks = arith.mulf %floats, %spread : tensor<6x4xf32>
  %w = ein.reshape %blocks to [4, 6] : (tensor<6x4xf32>) -> tensor<4x6xf32>
  %y = ein.einsum "ik,kj->ij" %x, %w : (tensor<?x4xf32>, tensor<4x6xf32>) -> tensor<?x6xf32>
  return %y : tensor<?x6xf32>
}
