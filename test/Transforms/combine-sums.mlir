// RUN: my-opt %s --ein-combine-sums | FileCheck %s
// RUN: my-opt %s --ein-optimize=reassociate=false | FileCheck %s --check-prefix=KEPT

!M = tensor<64x64xf32>
!V = tensor<64xf32>

// CHECK-LABEL: func @shared_factor
// CHECK: ein.einsum "ik,kj->ij" %arg1, %arg2
// CHECK: %[[TWICE:.*]] = arith.mulf %{{.*}}, %arg1
// CHECK: %[[TURNED:.*]] = ein.transpose %arg1
// CHECK: %[[SUM:.*]] = arith.subf %[[TWICE]], %[[TURNED]]
// CHECK: %[[PROBE:.*]] = ein.einsum "ba->a" %[[SUM]]
// CHECK: %[[SHRINK:.*]] = linalg.generic {{.*}} ins(%[[PROBE]] :
// CHECK: arith.constant 2.500000e-01
// CHECK: %[[GROWTH:.*]] = linalg.generic {{.*}} ins(%[[PROBE]] :
// CHECK: arith.constant 4.000000e+00
// CHECK: ein.unsqueeze %[[SHRINK]] axes [0]
// CHECK: ein.unsqueeze %[[SHRINK]] axes [1]
// CHECK: %[[SHRUNK:.*]] = arith.subf
// CHECK: %[[PRODUCT:.*]] = ein.einsum {{.*}} %arg0, %[[SHRUNK]]
// CHECK: %[[ROW:.*]] = ein.unsqueeze %[[GROWTH]] axes [0]
// CHECK: %[[ROWS:.*]] = ein.broadcast %[[ROW]]
// CHECK: linalg.generic {{.*}} ins(%[[PRODUCT]], %[[ROWS]] :
// CHECK: arith.addf
// CHECK-NEXT: return
// KEPT-LABEL: func @shared_factor
// KEPT-COUNT-3: ein.einsum
func.func @shared_factor(%x: !M, %a: !M, %b: !M) -> !M {
  %c = arith.constant dense<2.0> : tensor<f32>
  %scale = ein.broadcast %c to [64, 64] : (tensor<f32>) -> !M
  %p = ein.einsum "ik,kj->ij" %x, %a : (!M, !M) -> !M
  %q = ein.einsum "ik,kj->ij" %a, %b : (!M, !M) -> !M
  %r = ein.einsum "jk,ik->ji" %a, %x : (!M, !M) -> !M
  %turned = ein.transpose %r axes [1, 0] : (!M) -> !M
  %0 = arith.mulf %scale, %p : !M
  %1 = arith.addf %0, %q : !M
  %2 = arith.subf %1, %turned : !M
  return %2 : !M
}

// The other terms keep their grouping, and the product is added last.
// CHECK-LABEL: func @grouped_terms
// CHECK: arith.addf %arg1, %arg2
// CHECK: ein.einsum {{.*}} %arg0, %
// CHECK: %[[PRODUCT:.*]] = linalg.generic
// CHECK: %[[REST:.*]] = arith.subf %arg3, %arg4
// CHECK: arith.addf %[[REST]], %[[PRODUCT]]
func.func @grouped_terms(%x: !M, %a: !M, %b: !M, %u: !M, %v: !M) -> !M {
  %p = ein.einsum "ik,kj->ij" %x, %a : (!M, !M) -> !M
  %q = ein.einsum "ik,kj->ij" %x, %b : (!M, !M) -> !M
  %0 = arith.addf %p, %q : !M
  %1 = arith.subf %u, %v : !M
  %2 = arith.addf %0, %1 : !M
  return %2 : !M
}

// CHECK-LABEL: func @shared_in_another_way
// CHECK-COUNT-2: ein.einsum
func.func @shared_in_another_way(%x: !M, %a: !M, %b: !M) -> !M {
  %p = ein.einsum "ik,kj->ij" %x, %a : (!M, !M) -> !M
  %q = ein.einsum "ki,kj->ij" %x, %b : (!M, !M) -> !M
  %y = arith.addf %p, %q : !M
  return %y : !M
}

// Adding the matrices would take as long as the product that it saves.
// CHECK-LABEL: func @shared_vector
// CHECK-COUNT-2: ein.einsum
func.func @shared_vector(%x: !V, %a: !M, %b: !M) -> !V {
  %p = ein.einsum "k,kj->j" %x, %a : (!V, !M) -> !V
  %q = ein.einsum "k,kj->j" %x, %b : (!V, !M) -> !V
  %y = arith.addf %p, %q : !V
  return %y : !V
}

// CHECK-LABEL: func @divisor_and_other_user
// CHECK-COUNT-3: ein.einsum "ik,kj->ij"
func.func @divisor_and_other_user(%x: !M, %a: !M, %b: !M, %c: !M) -> (!M, !M) {
  %one = arith.constant dense<1.0> : tensor<f32>
  %ones = ein.broadcast %one to [64, 64] : (tensor<f32>) -> !M
  %p = ein.einsum "ik,kj->ij" %x, %a : (!M, !M) -> !M
  %q = ein.einsum "ik,kj->ij" %x, %b : (!M, !M) -> !M
  %r = ein.einsum "ik,kj->ij" %x, %c : (!M, !M) -> !M
  %0 = arith.divf %ones, %q : !M
  %1 = arith.addf %p, %0 : !M
  %2 = arith.addf %1, %r : !M
  return %2, %r : !M, !M
}

!H = tensor<64x64xf16>

// CHECK-LABEL: func @halves
// CHECK-COUNT-2: ein.einsum
func.func @halves(%x: !H, %a: !H, %b: !H) -> !H {
  %p = ein.einsum "ik,kj->ij" %x, %a : (!H, !H) -> !H
  %q = ein.einsum "ik,kj->ij" %x, %b : (!H, !H) -> !H
  %y = arith.addf %p, %q : !H
  return %y : !H
}

// Either scale could take its factor out of the range of the type.
// CHECK-LABEL: func @large_and_unknown_scales
// CHECK-COUNT-3: ein.einsum
// CHECK-NOT: ein.einsum
func.func @large_and_unknown_scales(%x: !M, %a: !M, %b: !M, %d: !M, %c: tensor<f32>) -> !M {
  %large = arith.constant dense<1.0e10> : !M
  %unknown = ein.broadcast %c to [64, 64] : (tensor<f32>) -> !M
  %p = ein.einsum "ik,kj->ij" %x, %a : (!M, !M) -> !M
  %q = ein.einsum "ik,kj->ij" %x, %b : (!M, !M) -> !M
  %r = ein.einsum "ik,kj->ij" %x, %d : (!M, !M) -> !M
  %0 = arith.mulf %large, %p : !M
  %1 = arith.mulf %unknown, %q : !M
  %2 = arith.addf %0, %1 : !M
  %3 = arith.addf %2, %r : !M
  return %3 : !M
}

// CHECK-LABEL: func @widened
// CHECK-COUNT-2: ein.einsum
func.func @widened(%x: !M, %a: !H, %b: !H) -> !M {
  %wide_a = arith.extf %a : !H to !M
  %wide_b = arith.extf %b : !H to !M
  %p = ein.einsum "ik,kj->ij" %x, %wide_a : (!M, !M) -> !M
  %q = ein.einsum "ik,kj->ij" %x, %wide_b : (!M, !M) -> !M
  %y = arith.addf %p, %q : !M
  return %y : !M
}

!Part = tensor<?x4xf32>
!Whole = tensor<?x8xf32>

// CHECK-LABEL: func @padded
// CHECK: tensor.insert_slice {{.*}}[0, 0] [%{{.*}}, 3]
// CHECK: tensor.extract_slice %arg0[0, 3] [%{{.*}}, 1]
// CHECK: tensor.extract_slice %{{.*}}[0, 0] [%{{.*}}, 1]
// CHECK: arith.subf
// CHECK: tensor.insert_slice {{.*}}[0, 3] [%{{.*}}, 1]
// CHECK: tensor.insert_slice {{.*}}[0, 4] [%{{.*}}, 3]
// CHECK: %[[ZEROS:.*]] = ein.broadcast
// CHECK-NEXT: %[[Y:.*]] = tensor.insert_slice %[[ZEROS]] {{.*}}[0, 7] [%{{.*}}, 1]
// CHECK-NEXT: return %[[Y]]
func.func @padded(%a: !Part) -> !Whole {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : !Part
  %zero = arith.constant dense<0.0> : tensor<f32>
  %zeros = ein.broadcast %zero to [%n, 8] : (tensor<f32>) -> !Whole
  %p = tensor.insert_slice %a into %zeros[0, 0] [%n, 4] [1, 1] : !Part into !Whole
  %q = tensor.insert_slice %a into %zeros[0, 3] [%n, 4] [1, 1] : !Part into !Whole
  %y = arith.subf %p, %q : !Whole
  return %y : !Whole
}

// Only the first term is padded with zeros, at a known place and without gaps.
// CHECK-LABEL: func @not_padded
// CHECK-COUNT-3: arith.addf {{.*}} : tensor<64xf32>
func.func @not_padded(%a: tensor<4xf32>, %other: !V, %i: index) -> !V {
  %zeros = arith.constant dense<0.0> : !V
  %p = tensor.insert_slice %a into %zeros[0] [4] [1] : tensor<4xf32> into !V
  %q = tensor.insert_slice %a into %other[4] [4] [1] : tensor<4xf32> into !V
  %r = tensor.insert_slice %a into %zeros[8] [4] [2] : tensor<4xf32> into !V
  %s = tensor.insert_slice %a into %zeros[%i] [4] [1] : tensor<4xf32> into !V
  %0 = arith.addf %p, %q : !V
  %1 = arith.addf %0, %r : !V
  %2 = arith.addf %1, %s : !V
  return %2 : !V
}
