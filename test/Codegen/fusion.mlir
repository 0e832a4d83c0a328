// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-kernels="cpu=x86-64-v4 threads=2 remarks" \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @producer_and_consumer
// CHECK: einrt.launch
// CHECK-NOT: einrt.launch
// CHECK: return
!Matrix = tensor<512x512xf32>
func.func @producer_and_consumer(%a: !Matrix, %b: !Matrix) -> !Matrix {
  %negated = arith.negf %b : !Matrix
  // expected-remark-re @below {{matrix product{{.*}}; has an epilogue}}
  %sum = ein.einsum "ik,kj->ij" %a, %negated : (!Matrix, !Matrix) -> !Matrix
  %y = arith.addf %sum, %a : !Matrix
  return %y : !Matrix
}

// -----

// A consumer that reads other elements than its own is no epilogue.
// CHECK-LABEL: func @transposing_consumer
// CHECK-COUNT-2: einrt.launch
!Matrix = tensor<512x512xf32>
func.func @transposing_consumer(%a: !Matrix) -> !Matrix {
  // expected-remark @below {{kernel: matrix product}}
  %sum = ein.einsum "ik,kj->ij" %a, %a : (!Matrix, !Matrix) -> !Matrix
  %turned = ein.transpose %sum axes [1, 0] : (!Matrix) -> !Matrix
  // expected-remark @below {{kernel: transpose}}
  %y = arith.addf %sum, %turned : !Matrix
  return %y : !Matrix
}

// -----

// CHECK-LABEL: func @chain_over_a_batch
// CHECK: einrt.launch
// CHECK-NOT: einrt.launch
// CHECK: return
!Batch = tensor<512x64x64xf32>
func.func @chain_over_a_batch(%a: !Batch, %b: !Batch) -> !Batch {
  // expected-remark @below {{step 1 of 2}}
  %first = ein.einsum "zik,zkj->zij" %a, %b : (!Batch, !Batch) -> !Batch
  // expected-remark @below {{step 2 of 2}}
  %y = ein.einsum "zik,zkj->zij" %b, %first : (!Batch, !Batch) -> !Batch
  return %y : !Batch
}

// -----

// CHECK-LABEL: func @no_chain_across_the_batch
// CHECK-COUNT-2: einrt.launch
!Batch = tensor<128x128x128xf32>
func.func @no_chain_across_the_batch(%a: !Batch, %b: !Batch) -> !Batch {
  // expected-remark @below {{kernel: matrix product}}
  %first = ein.einsum "zik,zkj->zij" %a, %b : (!Batch, !Batch) -> !Batch
  // expected-remark @below {{kernel: matrix product}}
  %y = ein.einsum "iyz,zij->yij" %b, %first : (!Batch, !Batch) -> !Batch
  return %y : !Batch
}

// -----

// CHECK-LABEL: func @extents_that_may_stretch
// CHECK-COUNT-2: einrt.launch
!Matrix = tensor<?x?xf32>
func.func @extents_that_may_stretch(%a: !Matrix, %b: !Matrix) -> !Matrix {
  // expected-remark @below {{kernel: elementwise}}
  // expected-remark @below {{only for other sizes}}
  %y = ein.einsum "ij,ij->ij" %a, %b : (!Matrix, !Matrix) -> !Matrix
  return %y : !Matrix
}

// -----

// CHECK-LABEL: func @tiny_work_stays_on_one_thread
// CHECK: einrt.launch serial
!Matrix = tensor<16x16xf32>
func.func @tiny_work_stays_on_one_thread(%a: !Matrix) -> !Matrix {
  // expected-remark @below {{matrix product}}
  %y = ein.einsum "ik,kj->ij" %a, %a : (!Matrix, !Matrix) -> !Matrix
  return %y : !Matrix
}

// -----

// CHECK-LABEL: func @body_without_a_vector_form
// CHECK-NOT: einrt.launch
// CHECK: linalg.map
func.func private @opaque(f32) -> f32
func.func @body_without_a_vector_form(%x: tensor<64xf32>) -> tensor<64xf32> {
  %empty = tensor.empty() : tensor<64xf32>
  %y = linalg.map ins(%x : tensor<64xf32>) outs(%empty : tensor<64xf32>) (%in: f32, %out: f32) {
    %value = func.call @opaque(%in) : (f32) -> f32
    linalg.yield %value : f32
  }
  return %y : tensor<64xf32>
}

// -----

// Packing would compute a costly producer more than once.
// CHECK-LABEL: func @costly_producer
// CHECK-COUNT-2: einrt.launch
!Matrix = tensor<512x512xf32>
func.func @costly_producer(%a: !Matrix, %b: !Matrix) -> !Matrix {
  // expected-remark @below {{kernel: elementwise}}
  %exp = math.exp %b : !Matrix
  // expected-remark @below {{kernel: matrix product}}
  %y = ein.einsum "ik,kj->ij" %a, %exp : (!Matrix, !Matrix) -> !Matrix
  return %y : !Matrix
}
