// REQUIRES: target-x86, target-aarch64
// DEFINE: %{emit} = my-opt %s --ein-to-kernels
// RUN: my-opt %s --ein-to-plans=cpu=znver4 | my-opt | FileCheck %s
// RUN: my-opt %s --ein-to-plans=cpu=haswell | my-opt | FileCheck %s --check-prefix=PAIRS
// RUN: %{emit}=cpu=znver4 | FileCheck %s --check-prefix=VNNI
// RUN: %{emit}=cpu=neoverse-v1 | FileCheck %s --check-prefix=ARM
// RUN: %{emit}=cpu=haswell | FileCheck %s --check-prefix=PLAIN --implicit-check-not=call_intrinsic

// The rows are read as words, and the columns are gathered into words.
// CHECK: einrt.sum "add" {{.*}} of %{{[0-9]+}}, %{{[0-9]+}} by "mul_add" : i32
// CHECK: einrt.kernel @byte_product(%{{.*}}: memref<*xi8>, %{{.*}}: memref<*xi8>, %{{.*}}: memref<*xi32>)
// CHECK: einrt.read {{.*}} : i32 of i8
// CHECK-COUNT-4: einrt.read {{.*}} : i8
// CHECK: einrt.sum {{.*}} by "vpdpbusd" : i32
// VNNI: llvm.call_intrinsic "llvm.x86.avx512.vpdpbusd.512"
// ARM: llvm.call_intrinsic "llvm.aarch64.neon.usdot"
// PLAIN: arith.extui {{.*}} : vector<16xi8> to vector<16xi16>
// Without such an instruction, two terms at a time are faster than four.
// PAIRS: %[[PAIR:.*]] = einrt.read {{.*}} : i16 of i8
// PAIRS: einrt.widen_pair %[[PAIR]]
// PAIRS: einrt.sum {{.*}} by "dot_i16_i16" : i32
func.func @mixed(%a: tensor<24x64xi8>, %b: tensor<64x64xi8>) -> tensor<24x64xi32> {
  %x = arith.extui %a : tensor<24x64xi8> to tensor<24x64xi32>
  %w = arith.extsi %b : tensor<64x64xi8> to tensor<64x64xi32>
  %y = ein.einsum "ik,kj->ij" %x, %w : (tensor<24x64xi32>, tensor<64x64xi32>) -> tensor<24x64xi32>
  return %y : tensor<24x64xi32>
}

// Four does not divide the length of this sum.
func.func @odd(%a: tensor<63xi8>) -> tensor<i32> {
  %x = arith.extsi %a : tensor<63xi8> to tensor<63xi32>
  %y = ein.einsum "k,k->" %x, %x : (tensor<63xi32>, tensor<63xi32>) -> tensor<i32>
  return %y : tensor<i32>
}
