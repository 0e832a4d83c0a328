// RUN: my-opt %s --canonicalize | FileCheck %s

!M = tensor<4x4xf32>

// Letters, ellipses, an implicit output and the order of two operands make no difference.
// CHECK-LABEL: func @equal
// CHECK-NEXT: %[[Y:.*]] = ein.einsum "ij,jk->ik" %arg0, %arg1
// CHECK-NEXT: return %[[Y]], %[[Y]], %[[Y]], %[[Y]], %[[Y]]
func.func @equal(%a: !M, %b: !M) -> (!M, !M, !M, !M, !M) {
  %0 = ein.einsum "ij,jk->ik" %a, %b : (!M, !M) -> !M
  %1 = ein.einsum "za, ab -> zb" %a, %b : (!M, !M) -> !M
  %2 = ein.einsum "ij,jk" %a, %b : (!M, !M) -> !M
  %3 = ein.einsum "...j,jk" %a, %b : (!M, !M) -> !M
  %4 = ein.einsum "jk,ij->ik" %b, %a : (!M, !M) -> !M
  return %0, %1, %2, %3, %4 : !M, !M, !M, !M, !M
}

// CHECK-LABEL: func @different
// CHECK-COUNT-6: ein.einsum
func.func @different(%a: !M, %b: !M) -> (!M, !M, !M, !M, !M, !M) {
  %0 = ein.einsum "ij,jk->ik" %a, %b : (!M, !M) -> !M
  %1 = ein.einsum "ij,jk->ik" %b, %a : (!M, !M) -> !M
  %2 = ein.einsum "kj,ji" %a, %b : (!M, !M) -> !M
  %3 = ein.einsum "ij,kj->ik" %a, %b : (!M, !M) -> !M
  %4 = ein.einsum max_plus "ij,jk->ik" %a, %b : (!M, !M) -> !M
  %5 = ein.einsum "ij,jk->ik" %a, %b {hot} : (!M, !M) -> !M
  return %0, %1, %2, %3, %4, %5 : !M, !M, !M, !M, !M, !M
}

// An einsum in a branch serves none after it.
// CHECK-LABEL: func @branch
// CHECK: ein.einsum "ij,jk->ik"
// CHECK: ein.einsum "ab,bc->ac"
func.func @branch(%a: !M, %b: !M, %c: i1) -> (!M, !M) {
  %0 = scf.if %c -> !M {
    %y = ein.einsum "ij,jk->ik" %a, %b : (!M, !M) -> !M
    scf.yield %y : !M
  } else {
    scf.yield %a : !M
  }
  %1 = ein.einsum "ab,bc->ac" %a, %b : (!M, !M) -> !M
  return %0, %1 : !M, !M
}
