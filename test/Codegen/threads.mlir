// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-kernels="cpu=x86-64-v4 threads=2" --split-input-file | FileCheck %s
// RUN: my-opt %s --ein-to-kernels="cpu=x86-64-v4 threads=1" --split-input-file | FileCheck %s --check-prefix=ONE

// ONE-NOT: einrt.launch @

// CHECK-LABEL: func @long_work_is_claimed
// CHECK: einrt.launch @{{.*}}[%c{{[0-9][0-9]+}} on %c2{{(_[0-9]+)?}}]
func.func @long_work_is_claimed(%x: tensor<64x256x256xf32>) -> tensor<64x256x256xf32> {
  %y = ein.einsum "bik,bkj->bij" %x, %x
      : (tensor<64x256x256xf32>, tensor<64x256x256xf32>) -> tensor<64x256x256xf32>
  return %y : tensor<64x256x256xf32>
}

// -----

// CHECK-LABEL: func @short_work_is_dealt_out
// CHECK: einrt.launch @{{.*}}[%c2{{(_[0-9]+)?}} on %c2{{(_[0-9]+)?}}]
func.func @short_work_is_dealt_out(%x: tensor<16x64x64xf32>) -> tensor<16x64x64xf32> {
  %y = ein.einsum "bik,bkj->bij" %x, %x
      : (tensor<16x64x64xf32>, tensor<16x64x64xf32>) -> tensor<16x64x64xf32>
  return %y : tensor<16x64x64xf32>
}
