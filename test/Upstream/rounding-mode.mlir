// RUN: my-opt %s --ein-expand-arith | FileCheck %s
// RUN: my-opt %s --convert-arith-to-llvm | FileCheck %s --check-prefix=UPSTREAM

// test_elementwise_ops.py checks the values of each mode.
// UPSTREAM: llvm.intr.experimental.constrained.fptrunc
// CHECK-LABEL: func @directed
// CHECK: %[[NEAREST:.*]] = arith.truncf %arg0 : f32 to f16
// CHECK: %[[RESULT:.*]] = arith.select {{.*}}, %[[NEAREST]] : f16
// CHECK: return %[[RESULT]]
func.func @directed(%x: f32) -> f16 {
  %y = arith.truncf %x toward_zero : f32 to f16
  return %y : f16
}

// CHECK-LABEL: func @nearest
// CHECK-NEXT: arith.truncf %arg0 : f32 to f16
// CHECK-NEXT: return
func.func @nearest(%x: f32) -> f16 {
  %y = arith.truncf %x to_nearest_even : f32 to f16
  return %y : f16
}
