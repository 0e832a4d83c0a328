// REQUIRES: target-x86, target-aarch64
// DEFINE: %{emit} = my-opt %s --ein-to-kernels
// RUN: my-opt %s --ein-to-buffers --ein-form-kernels=cpu=haswell | FileCheck %s --check-prefix=FORMED
// RUN: my-opt %s --ein-to-plans=cpu=haswell | my-opt | FileCheck %s --check-prefix=WORDS
// RUN: %{emit}=cpu=haswell | FileCheck %s --check-prefix=AVX2
// RUN: %{emit}=cpu=x86-64-v2 | FileCheck %s --check-prefix=SSE
// RUN: %{emit}=cpu=znver4 | FileCheck %s --check-prefix=VNNI --implicit-check-not=pmadd
// RUN: %{emit}=cpu=neoverse-n1 | FileCheck %s --check-prefix=ARM

#bytes = affine_map<(n, b, f, j) -> (b, f, j)>
#fields = affine_map<(n, b, f, j) -> (b, n, j)>
#subtotals = affine_map<(n, b, f, j) -> (n, b)>
#blocks = affine_map<(n, b) -> (n, b)>
#scales = affine_map<(n, b) -> (b, n)>
#totals = affine_map<(n, b) -> (n)>

// FORMED: einrt.kernel
// FORMED: %[[INNER:.*]] = einrt.sum "add" {{.*}} over [2, 3] of {{.*}} by "mul_add" : i32
// FORMED-NEXT: %[[TERM:.*]] = arith.sitofp %[[INNER]]
// FORMED: einrt.sum "add" {{.*}} over [1] of %[[TERM]], {{.*}} by "fma" : f32
// FORMED-NOT: einrt.kernel

// The mask takes the same field of all four bytes.
// WORDS: einrt.read {{.*}} : i32 of i8
// WORDS: arith.constant 252645135 : i32
// WORDS: einrt.sum {{.*}} by "dot_u8_i8" swapped : i32

// AVX2: llvm.x86.avx2.pmadd.ub.sw
// AVX2: llvm.x86.avx2.pmadd.wd
// SSE: llvm.x86.ssse3.pmadd.ub.sw.128
// SSE: llvm.x86.sse2.pmadd.wd
// VNNI: llvm.x86.avx512.vpdpbusd
// ARM: llvm.aarch64.neon.sdot
func.func @main(%a: tensor<6x2x4xi8>, %w: tensor<6x32x4xi8>, %s: tensor<6x32xf32>) -> tensor<32xf32> {
  %c4 = arith.constant 4 : i32
  %c15 = arith.constant 15 : i32
  %c0 = arith.constant 0 : i32
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<32x6xi32>
  %z = linalg.fill ins(%c0 : i32) outs(%e : tensor<32x6xi32>) -> tensor<32x6xi32>
  %d = linalg.generic {indexing_maps = [#bytes, #fields, #subtotals],
                       iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%a, %w : tensor<6x2x4xi8>, tensor<6x32x4xi8>) outs(%z : tensor<32x6xi32>) {
  ^bb0(%x: i8, %byte: i8, %sum: i32):
    %f = linalg.index 2 : index
    %0 = arith.index_cast %f : index to i32
    %1 = arith.muli %0, %c4 : i32
    %2 = arith.extui %byte : i8 to i32
    %3 = arith.shrui %2, %1 : i32
    %4 = arith.andi %3, %c15 : i32
    %5 = arith.extsi %x : i8 to i32
    %6 = arith.muli %5, %4 : i32
    %7 = arith.addi %sum, %6 : i32
    linalg.yield %7 : i32
  } -> tensor<32x6xi32>
  %o = tensor.empty() : tensor<32xf32>
  %t = linalg.fill ins(%zero : f32) outs(%o : tensor<32xf32>) -> tensor<32xf32>
  %y = linalg.generic {indexing_maps = [#blocks, #scales, #totals], iterator_types = ["parallel", "reduction"]}
      ins(%d, %s : tensor<32x6xi32>, tensor<6x32xf32>) outs(%t : tensor<32xf32>) {
  ^bb0(%subtotal: i32, %scale: f32, %sum: f32):
    %0 = arith.sitofp %subtotal : i32 to f32
    %1 = arith.mulf %0, %scale : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<32xf32>
  return %y : tensor<32xf32>
}

// The sums stay apart if the mask is wider than a field, and if the subtotals are a result too.
// RUN: sed 's/constant 15 :/constant 31 :/' %s | my-opt --ein-to-plans | FileCheck %s --check-prefix=APART
// RUN: sed 's/-> tensor<32xf32> {$/-> (tensor<32xf32>, tensor<32x6xi32>) {/; s/return %y : .*/return %y, %d : tensor<32xf32>, tensor<32x6xi32>/' %s \
// RUN:   | my-opt --ein-to-plans | FileCheck %s --check-prefix=APART
// APART: einrt.sum {{.*}} by "mul_add" : i32
// APART: einrt.write {{.*}} : i32
