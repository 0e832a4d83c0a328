// RUN: my-opt %s --ein-insert-checks=entry=main --ein-lower-to-linalg=strided-views --ein-bufferize \
// RUN:   --canonicalize --ein-write-results-in-place --ein-plan-workspace | FileCheck %s
// RUN: my-opt %s --ein-to-llvm="entry=main" | FileCheck %s --check-prefix=LLVM --implicit-check-not=@_exit

// The product goes to the workspace, and the reshaped result straight to the
// caller's buffer. Only the returned argument is copied.
// CHECK-LABEL: func @main
// CHECK-SAME: %arg1: memref<4x4xf32>{{[^%]*$}}
// CHECK-NOT: memref.alloc
// CHECK: einrt.declare_results
// CHECK: einrt.workspace
// CHECK: einrt.result 0 : memref<f32>
// CHECK: %[[START:.*]] = einrt.result 1 : memref<f32>
// CHECK: %[[COPY:.*]] = memref.reinterpret_cast %[[START]]
// CHECK-NOT: memref.alloc
// CHECK-NOT: linalg.copy
// CHECK: linalg.copy ins(%arg1 : {{.*}}) outs(%[[COPY]] :
// CHECK-NEXT: return{{$}}

// LLVM: llvm.call @eincCheckOverlap
// LLVM: llvm.func @einc_entry(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr) -> i32
func.func @main(%a: tensor<?x4xf32>, %b: tensor<4x4xf32>) -> (tensor<?xf32>, tensor<4x4xf32>) {
  %0 = ein.einsum "ij,jk" %a, %b : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %1 = math.absf %0 : tensor<?x4xf32>
  %2 = ein.reshape %1 to [-1] : (tensor<?x4xf32>) -> tensor<?xf32>
  return %2, %b : tensor<?xf32>, tensor<4x4xf32>
}
