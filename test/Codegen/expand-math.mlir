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
// CHECK: math.sin
func.func @exact(%x: f64, %angle: f32) -> (f64, f32) {
  %exp = math.exp %x : f64
  %erf = math.erf %exp : f64
  %sin = math.sin %angle : f32
  return %erf, %sin : f64, f32
}
