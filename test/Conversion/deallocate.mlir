// RUN: my-opt %s --ein-deallocate | FileCheck %s

// CHECK-LABEL: func @temporary
// CHECK: %[[BUFFER:.*]] = memref.alloc
// CHECK: memref.load
// CHECK-NEXT: memref.dealloc %[[BUFFER]]
func.func @temporary(%n: index, %i: index) -> f32 {
  %buffer = memref.alloc(%n) : memref<?xf32>
  %value = memref.load %buffer[%i] : memref<?xf32>
  return %value : f32
}

// CHECK-LABEL: func private @kernel
// CHECK-NEXT: llvm.call @unknown_effects
func.func private @kernel(%address: !llvm.ptr) attributes {einrt.kernel} {
  llvm.call @unknown_effects(%address) : (!llvm.ptr) -> ()
  return
}
llvm.func @unknown_effects(!llvm.ptr)
