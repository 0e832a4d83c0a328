// RUN: my-opt %s --ein-to-llvm="entry=main" | FileCheck %s
// RUN: my-opt %s --ein-to-llvm | FileCheck %s --check-prefix=ALONE

// A loop of scalars counts its iterations, and asks only now and then.
// CHECK-LABEL: llvm.func internal @main
// CHECK: llvm.urem
// CHECK: llvm.call @eincShouldStop

// Without an entry point, there is no caller to ask.
// ALONE-NOT: eincShouldStop
func.func @main(%x: f32) -> f32 {
  %0 = scf.while (%v = %x) : (f32) -> f32 {
    %more = arith.cmpf oge, %v, %x : f32
    scf.condition(%more) %v : f32
  } do {
  ^bb0(%v: f32):
    %next = arith.addf %v, %x : f32
    scf.yield %next : f32
  }
  return %0 : f32
}
