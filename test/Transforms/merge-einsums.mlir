// RUN: my-opt %s --ein-merge-einsums | FileCheck %s
// RUN: my-opt %s --ein-merge-einsums=reassociate=false | FileCheck %s --check-prefix=KEPT

!M = tensor<64x64xf32>
!V = tensor<64xf32>

// CHECK-LABEL: func @matrix_vector
// CHECK-NEXT: ein.einsum {{.*}} %arg2, %arg0, %arg1
// CHECK-NEXT: return
// KEPT-LABEL: func @matrix_vector
// KEPT-COUNT-2: ein.einsum
// KEPT-NEXT: return
func.func @matrix_vector(%a: !M, %b: !M, %v: !V) -> !V {
  %ab = ein.einsum "ij,jk->ik" %a, %b : (!M, !M) -> !M
  %y = ein.einsum "ij,j->i" %ab, %v : (!M, !V) -> !V
  return %y : !V
}

// CHECK-LABEL: func @used_twice
// CHECK-NEXT: ein.einsum "ij,jk->ik"
// CHECK-NEXT: ein.einsum "ij,j->i"
func.func @used_twice(%a: !M, %b: !M, %v: !V) -> (!V, !M) {
  %ab = ein.einsum "ij,jk->ik" %a, %b : (!M, !M) -> !M
  %y = ein.einsum "ij,j->i" %ab, %v : (!M, !V) -> !V
  return %y, %ab : !V, !M
}

// CHECK-LABEL: func @no_gain
// CHECK-COUNT-2: ein.einsum "ij,jk->ik"
func.func @no_gain(%a: !M, %b: !M, %c: !M) -> !M {
  %ab = ein.einsum "ij,jk->ik" %a, %b : (!M, !M) -> !M
  %y = ein.einsum "ij,jk->ik" %ab, %c : (!M, !M) -> !M
  return %y : !M
}

!X = tensor<4096x1024xf32>
!W = tensor<1024x16xf32>
!Y = tensor<4096x16xf32>

// CHECK-LABEL: func @narrow_siblings
// CHECK-NEXT: %[[W:.*]] = tensor.concat dim(1)
// CHECK-NEXT: ein.einsum "ij,jk->ik" %arg0, %[[W]] {{.*}} -> tensor<4096x32xf32>
// CHECK-COUNT-2: tensor.extract_slice
// CHECK-NEXT: return
func.func @narrow_siblings(%x: !X, %q: !W, %k: !W) -> (!Y, !Y) {
  %0 = ein.einsum "ij,jk->ik" %x, %q : (!X, !W) -> !Y
  %1 = ein.einsum "ij,jk->ik" %x, %k : (!X, !W) -> !Y
  return %0, %1 : !Y, !Y
}

// The results are as large as the shared operand, so a second pass over it is cheap.
// CHECK-LABEL: func @shallow_siblings
// CHECK-COUNT-2: ein.einsum
func.func @shallow_siblings(%x: tensor<65536x16xf32>, %q: tensor<16x16xf32>, %k: tensor<16x16xf32>) -> (tensor<65536x16xf32>, tensor<65536x16xf32>) {
  %0 = ein.einsum "ij,jk->ik" %x, %q : (tensor<65536x16xf32>, tensor<16x16xf32>) -> tensor<65536x16xf32>
  %1 = ein.einsum "ij,jk->ik" %x, %k : (tensor<65536x16xf32>, tensor<16x16xf32>) -> tensor<65536x16xf32>
  return %0, %1 : tensor<65536x16xf32>, tensor<65536x16xf32>
}

// An op that uses one operand twice is not its own sibling.
// CHECK-LABEL: func @gram
// CHECK-NEXT: ein.einsum "ik,jk->ij" %arg0, %arg0
// CHECK-NEXT: return
func.func @gram(%x: tensor<8x1000000xf32>) -> tensor<8x8xf32> {
  %0 = ein.einsum "ik,jk->ij" %x, %x : (tensor<8x1000000xf32>, tensor<8x1000000xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}
