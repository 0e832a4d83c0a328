// RUN: my-opt %s --ein-raise-products | FileCheck %s
// RUN: my-opt %s --ein-raise-products=reassociate=false | FileCheck %s --check-prefix=KEPT

!V = tensor<32xf32>
!M = tensor<32x32xf32>
!Column = tensor<32x32x1xf32>
!Cube = tensor<32x32x32xf32>

// CHECK-LABEL: func @matrix_product
// CHECK: %[[A:.*]] = ein.einsum "ac,cb->ab" %arg0, %arg1
// CHECK-NEXT: return %[[A]]
// KEPT-LABEL: func @matrix_product
// KEPT-NEXT: ein.einsum "ac,cb->ab" %arg0, %arg1
func.func @matrix_product(%a: !M, %b: !M) -> !M {
  %column = ein.reshape %a to [32, 32, 1] : (!M) -> !Column
  %x = ein.broadcast %column to [32, 32, 32] : (!Column) -> !Cube
  %y = ein.broadcast %b to [32, 32, 32] : (!M) -> !Cube
  %p = arith.mulf %x, %y : !Cube
  %s = ein.einsum "ikj->ij" %p : (!Cube) -> !M
  return %s : !M
}

// CHECK-LABEL: func @squared_difference
// CHECK-NEXT: %[[D:.*]] = arith.subf
// CHECK-NEXT: ein.einsum "ab,ab->a" %[[D]], %[[D]]
func.func @squared_difference(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?xf32> {
  %d = arith.subf %a, %b : tensor<?x?xf32>
  %p = arith.mulf %d, %d : tensor<?x?xf32>
  %s = ein.einsum "ij->i" %p : (tensor<?x?xf32>) -> tensor<?xf32>
  return %s : tensor<?xf32>
}

// CHECK-LABEL: func @flattened
// CHECK-NEXT: ein.einsum "ab,ab->" %arg0, %arg1
func.func @flattened(%a: tensor<3x4xi32>, %b: tensor<3x4xi32>) -> tensor<i32> {
  %p = arith.muli %a, %b : tensor<3x4xi32>
  %flat = ein.reshape %p to [12] : (tensor<3x4xi32>) -> tensor<12xi32>
  %s = ein.einsum "i->" %flat : (tensor<12xi32>) -> tensor<i32>
  return %s : tensor<i32>
}

// CHECK-LABEL: func @three_factors
// CHECK-NEXT: ein.einsum "{{.*}}" %arg0, %arg1, %arg2
// KEPT-LABEL: func @three_factors
// KEPT: %[[P:.*]] = arith.mulf
// KEPT-NEXT: ein.einsum "{{.*}}" %[[P]], %arg2
func.func @three_factors(%a: !M, %b: !M, %w: !V) -> !M {
  %column = ein.reshape %a to [32, 1, 32] : (!M) -> tensor<32x1x32xf32>
  %x = ein.broadcast %column to [32, 32, 32] : (tensor<32x1x32xf32>) -> !Cube
  %y = ein.broadcast %b to [32, 32, 32] : (!M) -> !Cube
  %z = ein.broadcast %w to [32, 32, 32] : (!V) -> !Cube
  %xy = arith.mulf %x, %y : !Cube
  %p = arith.mulf %xy, %z : !Cube
  %s = ein.einsum "ijk->ij" %p : (!Cube) -> !M
  return %s : !M
}

// An einsum would sum before it scales, which may overflow.
// CHECK-LABEL: func @scaled_terms
// CHECK: arith.mulf
// CHECK-NEXT: ein.einsum "ij->i"
func.func @scaled_terms(%a: !M, %c: tensor<f32>) -> !V {
  %x = ein.broadcast %c to [32, 32] : (tensor<f32>) -> !M
  %p = arith.mulf %a, %x : !M
  %s = ein.einsum "ij->i" %p : (!M) -> !V
  return %s : !V
}

// CHECK-LABEL: func @stored_terms
// CHECK: ein.einsum "ij->i"
func.func @stored_terms(%a: !M, %b: !M) -> (!V, !M) {
  %p = arith.mulf %a, %b : !M
  %s = ein.einsum "ij->i" %p : (!M) -> !V
  return %s, %p : !V, !M
}

// CHECK-LABEL: func @halves
// CHECK: ein.einsum "i->"
func.func @halves(%a: tensor<8xf16>) -> tensor<f16> {
  %p = arith.mulf %a, %a : tensor<8xf16>
  %s = ein.einsum "i->" %p : (tensor<8xf16>) -> tensor<f16>
  return %s : tensor<f16>
}

// The first maximum is a product in `max_plus`. The second does not start at
// that semiring's zero, and the third is of scores and their mask.
// CHECK-LABEL: func @maxima
// CHECK: ein.einsum max_plus "ac,cb->ab" %arg0, %arg1
// CHECK-COUNT-2: linalg.reduce
// CHECK-NOT: ein.einsum
// CHECK: return
func.func @maxima(%a: !M, %b: !M, %scores: !Cube) -> (!M, !M, !M) {
  %least = arith.constant dense<0xFF800000> : !M
  %column = ein.reshape %a to [32, 32, 1] : (!M) -> !Column
  %x = ein.broadcast %column to [32, 32, 32] : (!Column) -> !Cube
  %y = ein.broadcast %b to [32, 32, 32] : (!M) -> !Cube
  %p = arith.addf %x, %y : !Cube
  %masked = arith.addf %scores, %y : !Cube
  %0 = linalg.reduce { arith.maximumf } ins(%p : !Cube) outs(%least : !M) dimensions = [1]
  %1 = linalg.reduce { arith.maximumf } ins(%p : !Cube) outs(%a : !M) dimensions = [1]
  %2 = linalg.reduce { arith.maximumf } ins(%masked : !Cube) outs(%least : !M) dimensions = [1]
  return %0, %1, %2 : !M, !M, !M
}

// CHECK-LABEL: func @repeated_rows
// CHECK: ein.einsum {{.*}} -> tensor<32x32xf32>
// CHECK: ein.broadcast
// CHECK: ein.reshape {{.*}} -> tensor<?x32xf32>
func.func @repeated_rows(%a: !M, %b: !M, %n: index) -> tensor<?x32xf32> {
  %x = ein.broadcast %a to [%n, 32, 32] : (!M) -> tensor<?x32x32xf32>
  %rows = ein.reshape %x to [-1, 32] : (tensor<?x32x32xf32>) -> tensor<?x32xf32>
  %y = ein.einsum "ik,kj->ij" %rows, %b : (tensor<?x32xf32>, !M) -> tensor<?x32xf32>
  return %y : tensor<?x32xf32>
}

// To broadcast so small a result would cost a copy, and save nothing.
// CHECK-LABEL: func @few_repeated_rows
// CHECK: %[[Y:.*]] = ein.einsum "nik,kj->nij"
// CHECK-NEXT: return %[[Y]]
func.func @few_repeated_rows(%a: tensor<4x32xf32>, %b: tensor<32x8xf32>) -> tensor<3x4x8xf32> {
  %x = ein.broadcast %a to [3, 4, 32] : (tensor<4x32xf32>) -> tensor<3x4x32xf32>
  %y = ein.einsum "nik,kj->nij" %x, %b : (tensor<3x4x32xf32>, tensor<32x8xf32>) -> tensor<3x4x8xf32>
  return %y : tensor<3x4x8xf32>
}

// CHECK-LABEL: func @summed_broadcast
// CHECK: ein.einsum "kij->ij"
func.func @summed_broadcast(%a: !M) -> !M {
  %x = ein.broadcast %a to [32, 32, 32] : (!M) -> !Cube
  %y = ein.einsum "kij->ij" %x : (!Cube) -> !M
  return %y : !M
}
