// RUN: my-opt %s --ein-to-kernels='cpu=x86-64-v3 threads=2' | FileCheck %s

// Launches in one block share the arithmetic on equal sizes.
// CHECK-LABEL: func @f
// CHECK: einrt.launch @[[KERNEL:.*]][%[[PARTS:[0-9]+]] on
// CHECK-NOT: arith.divsi
// CHECK: einrt.launch @[[KERNEL]][%[[PARTS]] on
// CHECK: arith.divsi
// CHECK: einrt.launch @[[KERNEL]][
func.func @f(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>, %d: memref<?xf32>) {
  linalg.exp ins(%a : memref<?xf32>) outs(%b : memref<?xf32>)
  func.call @look(%b) : (memref<?xf32>) -> ()
  linalg.exp ins(%a : memref<?xf32>) outs(%b : memref<?xf32>)
  func.call @look(%b) : (memref<?xf32>) -> ()
  linalg.exp ins(%c : memref<?xf32>) outs(%d : memref<?xf32>)
  return
}
func.func private @look(memref<?xf32>)
