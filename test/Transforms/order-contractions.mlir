// RUN: my-opt %s -split-input-file --ein-order-contractions | FileCheck %s

// CHECK-LABEL: func @vector_first
// CHECK-NEXT: %[[V:.*]] = ein.einsum {{.*}} -> tensor<64xf32>
// CHECK-NEXT: ein.einsum {{.*}}%[[V]]
// CHECK-NEXT: return
func.func @vector_first(%a: tensor<32x64xf32>, %b: tensor<64x64xf32>, %v: tensor<64xf32>) -> tensor<32xf32> {
  %y = ein.einsum "ij,jk,k" %a, %b, %v : (tensor<32x64xf32>, tensor<64x64xf32>, tensor<64xf32>) -> tensor<32xf32>
  return %y : tensor<32xf32>
}

// -----

// CHECK-LABEL: func @given_path
// CHECK-NEXT: ein.einsum {{.*}} %arg0, %arg1 :
func.func @given_path(%a: tensor<32x64xf32>, %b: tensor<64x64xf32>, %v: tensor<64xf32>) -> tensor<32xf32> {
  %y = ein.einsum "ij,jk,k" %a, %b, %v {path = [array<i64: 0, 1>, array<i64: 0, 1>]}
      : (tensor<32x64xf32>, tensor<64x64xf32>, tensor<64xf32>) -> tensor<32xf32>
  return %y : tensor<32xf32>
}

// -----

// CHECK-LABEL: func @size_hints
// CHECK-NEXT: ein.einsum {{.*}} {{%arg1, %arg2|%arg2, %arg1}} :
func.func @size_hints(%a: tensor<?x64xf32> {ein.size_hint = array<i64: 999, 64>}, %b: tensor<64x64xf32>,
                      %c: tensor<64x?xf32> {ein.size_hint = array<i64: 64, 2>}) -> tensor<?x?xf32> {
  %y = ein.einsum "ij,jk,kl" %a, %b, %c : (tensor<?x64xf32>, tensor<64x64xf32>, tensor<64x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @one_sided_sum_comes_first
// CHECK-NEXT: ein.einsum "ij->j" %arg0
func.func @one_sided_sum_comes_first(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>) -> tensor<64xf32> {
  %y = ein.einsum "ij,jk->k" %a, %b : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// CHECK-LABEL: func @half_precision_intermediates
// CHECK-COUNT-2: ein.einsum {{.*}}f32>{{$}}
// CHECK-NEXT: arith.truncf
func.func @half_precision_intermediates(%a: tensor<8x8xf16>) -> tensor<8x8xf16> {
  %y = ein.einsum "ij,jk,kl" %a, %a, %a : (tensor<8x8xf16>, tensor<8x8xf16>, tensor<8x8xf16>) -> tensor<8x8xf16>
  return %y : tensor<8x8xf16>
}

// -----

// %y does not vary along n, so it joins %w before the long axis comes in.
// CHECK-LABEL: func @broadcast_axis_counts_as_one
// CHECK-NEXT: %[[Y:.*]] = ein.squeeze %arg2 axes [0]
// CHECK-NEXT: %[[W:.*]] = ein.einsum {{.*}}%[[Y]]{{.*}} -> tensor<32x32xf32>
// CHECK-NEXT: ein.einsum {{.*}}%[[W]]
// CHECK-NEXT: return
func.func @broadcast_axis_counts_as_one(%w: tensor<32x32x32xf32>, %x: tensor<9999x32xf32>,
                                        %y: tensor<1x32xf32>) -> tensor<9999x32xf32> {
  %z = ein.einsum "oxy,nx,ny->no" %w, %x, %y
      : (tensor<32x32x32xf32>, tensor<9999x32xf32>, tensor<1x32xf32>) -> tensor<9999x32xf32>
  return %z : tensor<9999x32xf32>
}

// -----

// The window of a 1x1 convolution is not summed in a step of its own.
// CHECK-LABEL: func @lone_axis_of_one_is_no_step
// CHECK-NEXT: ein.einsum "pc,ochw->po" %arg0, %arg1
// CHECK-NEXT: return
func.func @lone_axis_of_one_is_no_step(%x: tensor<49x8xf32>, %w: tensor<4x8x1x1xf32>) -> tensor<49x4xf32> {
  %y = ein.einsum "pc,ochw->po" %x, %w : (tensor<49x8xf32>, tensor<4x8x1x1xf32>) -> tensor<49x4xf32>
  return %y : tensor<49x4xf32>
}

// -----

// CHECK-LABEL: func @one_step_keeps_its_broadcast_axis
// CHECK-NEXT: ein.einsum "bij,bjk->bik" %arg0, %arg1
// CHECK-NEXT: return
func.func @one_step_keeps_its_broadcast_axis(%a: tensor<1x8x8xf32>, %b: tensor<4x8x8xf32>) -> tensor<4x8x8xf32> {
  %y = ein.einsum "bij,bjk->bik" %a, %b : (tensor<1x8x8xf32>, tensor<4x8x8xf32>) -> tensor<4x8x8xf32>
  return %y : tensor<4x8x8xf32>
}
