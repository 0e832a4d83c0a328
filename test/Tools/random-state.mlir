// The command line supplies a model's random state, with 0 as the number of the call.
// RUN: einc run %s | FileCheck %s
// CHECK: tensor<i64>
// CHECK-NEXT: {{^0$}}

// RUN: einc explain %s | FileCheck %s --check-prefix=EXPLAINED
// EXPLAINED: copies

// RUN: not einc run %s state.npy 2>&1 | FileCheck %s --check-prefix=EXTRA
// EXTRA: @main takes 0 arguments, but got 1

func.func @main(%state: tensor<2xi64> {onnx.name = "einc_random_state"}) -> tensor<i64> {
  %call = tensor.extract_slice %state[0] [1] [1] : tensor<2xi64> to tensor<i64>
  return %call : tensor<i64>
}
