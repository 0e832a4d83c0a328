// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-kernels='entry=main cpu=znver4 threads=1' | FileCheck %s
// RUN: timeout 60 einc compile %s -o %t.o --threads 1 --cpu znver4
// RUN: timeout 60 einc compile %s -o %t.o --threads 1 --cpu skylake-avx512

// Packing these factors shuffles bytes across a whole vector. LLVM 22 never ends
// if it is left to lower that in one piece.

// CHECK: llvm.arithmetic.fence{{.*}} -> vector<16xf32>

func.func @main(%a0: tensor<11402xi1>, %a1: tensor<384xi1>) -> tensor<2x2x4x3x2x4x2xi1> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %c24 = arith.constant 24 : index
  %c48 = arith.constant 48 : index
  %c96 = arith.constant 96 : index
  %c120 = arith.constant 120 : index
  %c240 = arith.constant 240 : index
  %c960 = arith.constant 960 : index
  %c1920 = arith.constant 1920 : index
  %c3840 = arith.constant 3840 : index
  %v0 = einrt.view %a0 sizes [%c2, %c2, %c2, %c2, %c4, %c2, %c3] offset %c0 strides [%c0, %c1920, %c1, %c960, %c240, %c120, %c3840] : tensor<11402xi1> to tensor<2x2x2x2x4x2x3xi1>
  %v1 = einrt.view %a1 sizes [%c4, %c2, %c2, %c2, %c3, %c4] offset %c0 strides [%c96, %c48, %c24, %c12, %c4, %c1] : tensor<384xi1> to tensor<4x2x2x2x3x4xi1>
  %y = ein.einsum "aldcjfi,jcadik->dckifjl" %v0, %v1 : (tensor<2x2x2x2x4x2x3xi1>, tensor<4x2x2x2x3x4xi1>) -> tensor<2x2x4x3x2x4x2xi1>
  return %y : tensor<2x2x4x3x2x4x2xi1>
}
