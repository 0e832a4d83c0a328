// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-kernels="cpu=x86-64-v4 threads=1" --split-input-file | FileCheck %s

// CHECK-LABEL: func @rows_from_memory
// CHECK: "llvm.intr.prefetch"{{.*}} hint = 2
func.func @rows_from_memory(%a: tensor<4000x600xf32>, %b: tensor<600x256xf32>) -> tensor<4000x256xf32> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<4000x600xf32>, tensor<600x256xf32>) -> tensor<4000x256xf32>
  return %y : tensor<4000x256xf32>
}

// -----

// CHECK-LABEL: func @rows_in_cache
// CHECK-NOT: hint = 2
func.func @rows_in_cache(%a: tensor<960x600xf32>, %b: tensor<600x256xf32>) -> tensor<960x256xf32> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<960x600xf32>, tensor<600x256xf32>) -> tensor<960x256xf32>
  return %y : tensor<960x256xf32>
}
