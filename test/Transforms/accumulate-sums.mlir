// RUN: my-opt %s --ein-lower-to-linalg=strided-views --ein-accumulate-sums | FileCheck %s

!M = tensor<512x512xf32>
!Thin = tensor<512x8xf32>

// CHECK-LABEL: func @four_terms
// CHECK: arith.negf
// CHECK: arith.subf %out, %in :
// CHECK: arith.addf %in, %out :
// CHECK: arith.subf %out, %in :
func.func @four_terms(%a: !M, %b: !M) -> !M {
  %p = ein.einsum "ik,kj->ij" %a, %b : (!M, !M) -> !M
  %q = ein.einsum "ki,kj->ij" %a, %b : (!M, !M) -> !M
  %r = ein.einsum "ik,jk->ij" %a, %b : (!M, !M) -> !M
  %s = ein.einsum "ki,jk->ij" %a, %b : (!M, !M) -> !M
  %turned = ein.transpose %r axes [1, 0] : (!M) -> !M
  %0 = arith.negf %p : !M
  %1 = arith.subf %0, %q : !M
  %2 = arith.addf %turned, %1 : !M
  %3 = arith.subf %2, %s : !M
  return %3 : !M
}

// CHECK-LABEL: func @activation
// CHECK: arith.subf %in, %in_{{[0-9]+}} :
func.func @activation(%a: !M, %b: !M) -> !M {
  %p = ein.einsum "ik,kj->ij" %a, %b : (!M, !M) -> !M
  %q = ein.einsum "ki,kj->ij" %a, %b : (!M, !M) -> !M
  %0 = arith.subf %p, %q : !M
  %1 = math.tanh %0 : !M
  return %1 : !M
}

// CHECK-LABEL: func @other_user
// CHECK: arith.subf %in, %in_{{[0-9]+}} :
func.func @other_user(%a: !M, %b: !M) -> (!M, !M) {
  %p = ein.einsum "ik,kj->ij" %a, %b : (!M, !M) -> !M
  %q = ein.einsum "ki,kj->ij" %a, %b : (!M, !M) -> !M
  %0 = arith.subf %p, %q : !M
  return %0, %p : !M, !M
}

// CHECK-LABEL: func @small
// CHECK: arith.subf %in, %in_{{[0-9]+}} :
func.func @small(%a: !Thin, %b: !Thin) -> tensor<8x8xf32> {
  %p = ein.einsum "ki,kj->ij" %a, %a : (!Thin, !Thin) -> tensor<8x8xf32>
  %q = ein.einsum "ki,kj->ij" %b, %b : (!Thin, !Thin) -> tensor<8x8xf32>
  %0 = arith.subf %p, %q : tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}

// CHECK-LABEL: func @outgrows_its_factors
// CHECK: arith.subf %in, %in_{{[0-9]+}} :
func.func @outgrows_its_factors(%a: !Thin, %b: !Thin) -> tensor<512xf32> {
  %p = ein.einsum "ik,jk->ij" %a, %a : (!Thin, !Thin) -> !M
  %q = ein.einsum "ik,jk->ij" %b, %b : (!Thin, !Thin) -> !M
  %0 = arith.subf %p, %q : !M
  %y = ein.einsum max_plus "ij->i" %0 : (!M) -> tensor<512xf32>
  return %y : tensor<512xf32>
}
