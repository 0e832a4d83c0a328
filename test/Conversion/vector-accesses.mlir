// RUN: my-opt %s --ein-decompose | FileCheck %s
// RUN: my-opt %s --ein-to-buffers | FileCheck %s --check-prefix=BUFFERS

// CHECK-LABEL: func @map_becomes_identity
// CHECK: %[[READ:.*]] = vector.transfer_read {{.*}} {in_bounds = [true, true, true]} : tensor<?x?x?xf32>, vector<2x1x4xf32>
// CHECK: vector.broadcast {{.*}} : vector<2x4xf32> to vector<3x2x4xf32>
// CHECK: vector.transpose {{.*}}, [2, 0, 1]
func.func @map_becomes_identity(%x: tensor<?x?x?xf32>, %i: index, %padding: f32) -> vector<4x3x2xf32> {
  %v = vector.transfer_read %x[%i, %i, %i], %padding
      {in_bounds = [true, true, true], permutation_map = affine_map<(a, b, c) -> (c, 0, a)>}
      : tensor<?x?x?xf32>, vector<4x3x2xf32>
  return %v : vector<4x3x2xf32>
}

// CHECK-LABEL: func @mask_promises_nothing
// CHECK-NOT: {{vector.mask|in_bounds}}
// CHECK: vector.transfer_read {{.*}}, %arg3 : tensor<?xf32>, vector<4xf32>
func.func @mask_promises_nothing(%x: tensor<?xf32>, %i: index, %padding: f32, %mask: vector<4xi1>) -> vector<4xf32> {
  %v = vector.mask %mask {
    vector.transfer_read %x[%i], %padding {in_bounds = [true]} : tensor<?xf32>, vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  return %v : vector<4xf32>
}

// BUFFERS-LABEL: func @view_is_read_in_place
// BUFFERS-NOT: memref.alloc
// BUFFERS: einrt.assert {{.*}}"the vector at index ", " with length 4 leaves axis 1 of extent 8"
// BUFFERS-NOT: memref.alloc
// BUFFERS: vector.transfer_read {{.*}} strided<[1, 6]>>
func.func @view_is_read_in_place(%x: tensor<8x6xf32>, %i: index, %padding: f32) -> vector<4xf32> {
  %turned = ein.transpose %x axes [1, 0] : (tensor<8x6xf32>) -> tensor<6x8xf32>
  %v = vector.transfer_read %turned[%i, %i], %padding {in_bounds = [true]} : tensor<6x8xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// BUFFERS-LABEL: func @affine_store_is_checked
// BUFFERS: scf.for
// BUFFERS: einrt.assert {{.*}} is out of range for extent 4
// BUFFERS: memref.store
func.func @affine_store_is_checked(%buffer: memref<4xf32>, %n: index, %value: f32) {
  affine.for %i = 0 to %n {
    affine.store %value, %buffer[%i] : memref<4xf32>
  }
  return
}
