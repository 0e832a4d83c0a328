// RUN: my-opt %s -split-input-file --ein-lower-to-linalg=strided-views --canonicalize | FileCheck %s
// RUN: my-opt %s -split-input-file --ein-lower-to-linalg=strided-views --ein-bufferize=forbid-copies \
// RUN:   | FileCheck %s --check-prefix=BUFFER --implicit-check-not=memref.copy

// CHECK-LABEL: func @chain_is_one_view
// CHECK: einrt.view %arg0 sizes [%c3, %c2] offset %c7 strides [%c2, %c6]
// CHECK-NOT: einrt.view
// BUFFER-LABEL: func @chain_is_one_view
// BUFFER-SAME: %arg0: memref<24xf32>
// BUFFER: %[[VIEW:.*]] = memref.reinterpret_cast %arg0
// BUFFER: linalg.copy ins(%[[VIEW]]
func.func @chain_is_one_view(%x: tensor<24xf32>) -> tensor<3x2xf32> {
  %0 = ein.reshape %x to [4, 6] : (tensor<24xf32>) -> tensor<4x6xf32>
  %1 = tensor.extract_slice %0[1, 1] [2, 3] [1, 2] : tensor<4x6xf32> to tensor<2x3xf32>
  %2 = ein.transpose %1 axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %3 = ein.contiguous %2 : tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: func @dynamic_extent_gives_a_stride_of_0_or_1
// CHECK: arith.cmpi eq, %dim, %c1
// CHECK: einrt.view %arg0 sizes [%c4] offset %c0 strides [%{{[0-9]+}}]
func.func @dynamic_extent_gives_a_stride_of_0_or_1(%a: tensor<?xf32>, %b: tensor<4xf32>) -> tensor<f32> {
  %y = ein.einsum "i,i" %a, %b : (tensor<?xf32>, tensor<4xf32>) -> tensor<f32>
  return %y : tensor<f32>
}
