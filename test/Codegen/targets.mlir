// REQUIRES: target-x86, target-aarch64
// DEFINE: %{compile} = einc compile %s -o %t.o --threads 1 --cpu
// RUN: %{compile} x86-64-v4 && llvm-objdump -d %t.o | FileCheck %s --check-prefix=AVX512
// RUN: %{compile} haswell && llvm-objdump -d %t.o | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm
// RUN: %{compile} neoverse-n1 && llvm-objdump -d %t.o | FileCheck %s --check-prefix=NEON
// RUN: not %{compile} abacus 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// A hand-written linalg op gets a tile that fills the registers.

// AVX512-COUNT-24: vfmadd231ps {{.*}}%zmm
// AVX2-COUNT-12: vfmadd231ps {{.*}}%ymm
// NEON-COUNT-24: fmla v{{[0-9]+}}.4s
// UNKNOWN: error: unknown CPU 'abacus'

!Matrix = tensor<960x960xf32>

func.func @main(%a: !Matrix, %b: !Matrix, %c: !Matrix) -> !Matrix {
  %y = linalg.matmul ins(%a, %b : !Matrix, !Matrix) outs(%c : !Matrix) -> !Matrix
  return %y : !Matrix
}
