// RUN: my-opt %s | my-opt | FileCheck %s
// RUN: my-opt %s --canonicalize | FileCheck %s --check-prefix=FOLD

func.func private @kernel(!llvm.ptr, index, index)
func.func private @kernel_with_scratch(!llvm.ptr, index, index, index)

// CHECK-LABEL: func @ops
func.func @ops(%x: tensor<?xf32>, %n: index, %ok: i1) {
  // CHECK: einrt.assert %arg2, ["extent ", " is not 4"](%arg1)
  einrt.assert %ok, ["extent ", " is not 4"](%n)
  // CHECK: einrt.declare_results [%arg1, %arg1]
  einrt.declare_results [%n, %n]
  // CHECK: einrt.workspace %arg1 : memref<?xi8>
  %space = einrt.workspace %n : memref<?xi8>
  // CHECK: einrt.workspace extra %arg1 : memref<?xi8>
  %more = einrt.workspace extra %n : memref<?xi8>
  // CHECK: einrt.result 1 : memref<f32>
  %start = einrt.result 1 : memref<f32>
  // CHECK: einrt.view %arg0 sizes [%arg1] : tensor<?xf32> to tensor<?xf32>
  %0 = einrt.view %x sizes [%n] : tensor<?xf32> to tensor<?xf32>
  // CHECK: einrt.view %arg0 sizes [%arg1] offset %arg1 strides [%arg1] :
  %1 = einrt.view %x sizes [%n] offset %n strides [%n] : tensor<?xf32> to tensor<?xf32>
  // CHECK: %[[THREADS:.*]] = einrt.threads
  %threads = einrt.threads
  // CHECK: einrt.launch @kernel[%[[THREADS]]](%{{.*}}) : memref<?xi8>
  einrt.launch @kernel[%threads](%space) : memref<?xi8>
  // CHECK: einrt.launch @kernel_with_scratch[%arg1 on %[[THREADS]]](%{{.*}}) : memref<?xi8>
  einrt.launch @kernel_with_scratch[%n on %threads](%space) : memref<?xi8>
  // CHECK: einrt.launch serial @kernel[%arg1]
  einrt.launch serial @kernel[%n](%space) : memref<?xi8>
  return
}

// FOLD-LABEL: func @only_true_assertions_fold
// FOLD-NOT: passes
// FOLD: einrt.assert %false, ["fails"]
// FOLD-NEXT: einrt.assert %arg0, ["open"]
func.func @only_true_assertions_fold(%ok: i1) {
  %true = arith.constant true
  %false = arith.constant false
  einrt.assert %true, ["passes"]
  einrt.assert %false, ["fails"]
  einrt.assert %ok, ["open"]
  return
}
