// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-kernels="cpu=x86-64-v3 threads=2 remarks" \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=masked.gather

// CHECK-LABEL: func @rows
// CHECK: einrt.assert
// CHECK: einrt.launch
func.func @rows(%table: tensor<5000x256xf32>, %ids: tensor<1024xi64>) -> tensor<1024x256xf32> {
  %empty = tensor.empty() : tensor<1024x256xf32>
  // expected-remark-re @below {{elementwise; {{.*}}; 8 lanes along d1}}
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<1024xi64>) outs(%empty : tensor<1024x256xf32>) {
  ^bb0(%id: i64, %unused: f32):
    %row = arith.index_cast %id : i64 to index
    %j = linalg.index 1 : index
    %x = tensor.extract %table[%row, %j] : tensor<5000x256xf32>
    linalg.yield %x : f32
  } -> tensor<1024x256xf32>
  return %y : tensor<1024x256xf32>
}

// -----

// Both sums read the same rows, and start from a constant that is broadcast.
// CHECK-LABEL: func @mean_with_variance
// CHECK: einrt.launch
// CHECK-NOT: einrt.launch
// CHECK: return
#row = affine_map<(i, j) -> (i)>
!Sums = tensor<512xf32>
func.func @mean_with_variance(%x: tensor<512x768xf32>) -> (!Sums, !Sums) {
  %zeros = arith.constant dense<0.0> : !Sums
  // expected-remark @below {{step 1 of 2, reduction}}
  // expected-remark @below {{step 2 of 2, dot products}}
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, #row, #row],
                         iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<512x768xf32>) outs(%zeros, %zeros : !Sums, !Sums) {
  ^bb0(%term: f32, %sum: f32, %squares: f32):
    %square = arith.mulf %term, %term : f32
    %0 = arith.addf %sum, %term : f32
    %1 = arith.addf %squares, %square : f32
    linalg.yield %0, %1 : f32, f32
  } -> (!Sums, !Sums)
  return %r#0, %r#1 : !Sums, !Sums
}

// -----

// CHECK-LABEL: func @running_sum
// CHECK: einrt.launch
func.func @running_sum(%y: memref<100x4096xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 100 : index
  %columns = arith.constant 4096 : index
  // expected-remark-re @below {{in order; loops k0=99 d1=4096/{{.*}}; 8 lanes along d1}}
  scf.for %k = %c1 to %rows step %c1 {
    %previous = arith.subi %k, %c1 : index
    scf.for %j = %c0 to %columns step %c1 {
      %sum = memref.load %y[%previous, %j] : memref<100x4096xf32>
      %term = memref.load %y[%k, %j] : memref<100x4096xf32>
      %next = arith.addf %sum, %term : f32
      memref.store %next, %y[%k, %j] : memref<100x4096xf32>
    }
  }
  return
}

// Both loops must run in order.
// CHECK-LABEL: func @diagonal_sum
// CHECK-NOT: einrt.launch
// CHECK: return
func.func @diagonal_sum(%y: memref<100x100xf32>) {
  %c1 = arith.constant 1 : index
  %end = arith.constant 100 : index
  scf.for %i = %c1 to %end step %c1 {
    scf.for %j = %c1 to %end step %c1 {
      %up = arith.subi %i, %c1 : index
      %left = arith.subi %j, %c1 : index
      %x = memref.load %y[%up, %left] : memref<100x100xf32>
      memref.store %x, %y[%i, %j] : memref<100x100xf32>
    }
  }
  return
}

// The buffers may overlap.
// CHECK-LABEL: func @unknown_buffers
// CHECK-NOT: einrt.launch
// CHECK: return
func.func @unknown_buffers(%x: memref<100x100xf32>, %y: memref<100xf32>) {
  %c1 = arith.constant 1 : index
  %end = arith.constant 100 : index
  scf.for %k = %c1 to %end step %c1 {
    scf.for %j = %c1 to %end step %c1 {
      %term = memref.load %x[%k, %j] : memref<100x100xf32>
      memref.store %term, %y[%j] : memref<100xf32>
    }
  }
  return
}

// -----

// A constant that is broadcast through a view needs no kernel of its own.
// CHECK-LABEL: func @filler
// CHECK: einrt.launch
// CHECK-NOT: einrt.launch
// CHECK: return
func.func @filler(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %two = arith.constant 2.0 : f32
  %empty = tensor.empty() : tensor<f32>
  %scalar = linalg.generic {indexing_maps = [affine_map<() -> ()>], iterator_types = []}
      outs(%empty : tensor<f32>) {
  ^bb0(%unused: f32):
    linalg.yield %two : f32
  } -> tensor<f32>
  %twos = ein.broadcast %scalar to [64, 64] : (tensor<f32>) -> tensor<64x64xf32>
  // expected-remark @below {{elementwise}}
  %y = arith.mulf %x, %twos : tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}
