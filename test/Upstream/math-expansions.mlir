// RUN: my-opt %s --ein-expand-math | FileCheck %s
// RUN: my-opt %s --math-expand-ops=ops=clampf | FileCheck %s --check-prefix=UPSTREAM

// test_elementwise_ops.py checks the values. No pass of `mlir-opt` runs the
// faulty code for powers, `round` and `erf`, so only the clamp's is shown.
// UPSTREAM: arith.minimumf %arg0, %arg1
// CHECK-LABEL: func @clamp
// CHECK: %[[RAISED:.*]] = arith.maximumf %arg0, %arg1
// CHECK: arith.minimumf %[[RAISED]], %arg2
func.func @clamp(%x: f32, %low: f32, %high: f32) -> f32 {
  %y = math.clampf %x to [%low, %high] : f32
  return %y : f32
}

// CHECK-LABEL: func @powers
// CHECK: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK: math.sqrt
// CHECK: %[[ROOT:.*]] = arith.select
// CHECK: %[[OTHER:.*]] = math.powf
// CHECK: return %[[SQUARE]], %[[ROOT]], %[[OTHER]]
func.func @powers(%x: f32) -> (f32, f32, f32) {
  %two = arith.constant 2 : i32
  %half = arith.constant 0.5 : f32
  %other = arith.constant 0.75 : f32
  %square = math.fpowi %x, %two : f32, i32
  %root = math.powf %x, %half : f32
  %power = math.powf %x, %other : f32
  return %square, %root, %power : f32, f32, f32
}

// CHECK-LABEL: func @negative_powers
// CHECK: arith.divf
// CHECK: math.sqrt
// CHECK: %[[SMALL:.*]] = arith.mulf
// CHECK: %[[LARGE:.*]] = math.powf
// CHECK: return %[[SMALL]], %[[LARGE]]
func.func @negative_powers(%x: f64) -> (f64, f64) {
  %small = arith.constant -1.5 : f64
  %large = arith.constant -17.0 : f64
  %0 = math.powf %x, %small : f64
  %1 = math.powf %x, %large : f64
  return %0, %1 : f64, f64
}

// CHECK-LABEL: func @erf
// CHECK: math.copysign {{.*}}, %arg0
func.func @erf(%x: f32) -> f32 {
  %y = math.erf %x : f32
  return %y : f32
}

// CHECK-LABEL: func @round
// CHECK-NOT: math.round
// CHECK: math.trunc
func.func @round(%x: f32) -> f32 {
  %y = math.round %x : f32
  return %y : f32
}
