// RUN: einc explain %s | FileCheck %s
// RUN: einc explain %s --dot | FileCheck %s --check-prefix=DOT
// RUN: not einc explain 'ij,jk' 2x3 4x5 2>&1 | FileCheck %s --check-prefix=MISMATCH
// RUN: not einc explain 'i"j' 2x3 2>&1 | FileCheck %s --check-prefix=QUOTE
// RUN: not einc explain 'ij' 2by3 2>&1 | FileCheck %s --check-prefix=SHAPE
// RUN: not einc explain 'ij' 2x3 --type f7 2>&1 | FileCheck %s --check-prefix=TYPE

// CHECK: ein.einsum ij,jk->ik %0 %1 : tensor<10x30xf32>, 12.00 kFLOP, result
// CHECK: cost 12.00 kFLOP
// CHECK-NEXT: copies 1 (800 B)
// CHECK-NEXT: peak memory {{.*}} (arguments 3.12 KiB, results 1.95 KiB

// DOT: digraph plan {
// DOT: [label="{ein.einsum ij,jk-\>ik|tensor\<10x30xf32\>|12.00 kFLOP}"
// DOT: n0 -> n2;
// DOT: ein.contiguous{{.*}}salmon

// MISMATCH: equation:1:1: error: label 'j' has extent 4 in operand 1, but 3
// QUOTE: equation:1:1: error: {{.*}}'"'
// SHAPE: error: '2by3' is no shape
// TYPE: error: 'f7' is no element type

func.func @main(%a: tensor<10x20xf32>, %b: tensor<20x30xf32>) -> (tensor<10x30xf32>, tensor<20x10xf32>) {
  %y = ein.einsum "ij,jk->ik" %a, %b : (tensor<10x20xf32>, tensor<20x30xf32>) -> tensor<10x30xf32>
  %turned = ein.transpose %a axes [1, 0] : (tensor<10x20xf32>) -> tensor<20x10xf32>
  return %y, %turned : tensor<10x30xf32>, tensor<20x10xf32>
}
