// RUN: my-opt %s --ein-expand-math | FileCheck %s

// CHECK-LABEL: func @polynomials
// CHECK-NOT: {{math.exp|math.tanh|math.erf|call}}
// CHECK: return
func.func @polynomials(%x: vector<8xf32>) -> vector<8xf32> {
  %exp = math.exp %x : vector<8xf32>
  %tanh = math.tanh %exp : vector<8xf32>
  %erf = math.erf %tanh : vector<8xf32>
  return %erf : vector<8xf32>
}

// CHECK-LABEL: func @exact
// CHECK: math.exp
// CHECK: call @erf(
// CHECK: math.tan
func.func @exact(%x: f64, %angle: f32) -> (f64, f32) {
  %exp = math.exp %x : f64
  %erf = math.erf %exp : f64
  %tan = math.tan %angle : f32
  return %erf, %tan : f64, f32
}

// CHECK-LABEL: func @series
// CHECK-NOT: {{math.log|math.exp|math.tanh|call}}
// CHECK: return
func.func @series(%x: vector<4xf64>) -> vector<4xf64> {
  %log = math.log %x : vector<4xf64>
  %log2 = math.log2 %log : vector<4xf64>
  %log1p = math.log1p %log2 : vector<4xf64>
  %expm1 = math.expm1 %log1p : vector<4xf64>
  %tanh = math.tanh %expm1 : vector<4xf64>
  return %tanh : vector<4xf64>
}

// Only a vector with a very large angle calls libm.
// CHECK-LABEL: func @sine
// CHECK-NOT: math.sin
// CHECK: %[[FAR:.*]] = vector.reduction <or>
// CHECK: scf.if %[[FAR]]
// CHECK-NEXT: math.sin
func.func @sine(%x: vector<8xf32>) -> vector<8xf32> {
  %sin = math.sin %x : vector<8xf32>
  return %sin : vector<8xf32>
}
