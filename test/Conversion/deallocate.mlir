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
