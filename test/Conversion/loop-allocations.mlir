// RUN: my-opt %s --ein-plan-workspace | FileCheck %s

// A buffer leaves both loops. Its size is 0 unless they run.
// CHECK-LABEL: func @invariant
// CHECK: arith.select
// CHECK: memref.alloc
// CHECK: scf.for
// CHECK-NOT: memref.alloc
func.func @invariant(%n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %size = arith.subi %n, %c1 : index
      %0 = memref.alloc(%size) : memref<?xf32>
      linalg.fill ins(%x : f32) outs(%0 : memref<?xf32>)
    }
  }
  return
}

// These stay: one changes its size, one is passed on, and one is freed.
// CHECK-LABEL: func @kept
// CHECK-NOT: memref.alloc
// CHECK: scf.for
// CHECK-COUNT-3: memref.alloc
func.func @kept(%n: index, %first: memref<?xf32>) -> memref<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> memref<?xf32> {
    %growing = memref.alloc(%i) : memref<?xf32>
    %passed = memref.alloc() : memref<4xf32>
    %new = memref.cast %passed : memref<4xf32> to memref<?xf32>
    %freed = memref.alloc() : memref<4xf32>
    memref.dealloc %freed : memref<4xf32>
    scf.yield %new : memref<?xf32>
  }
  return %last : memref<?xf32>
}
