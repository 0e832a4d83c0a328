// RUN: my-opt %s --ein-lower-to-linalg=strided-views | FileCheck %s
// RUN: sed 's/4096/64/g' %s | my-opt --ein-lower-to-linalg=strided-views | FileCheck %s --check-prefix=SHORT

// A long attention computes its mask within the op that applies it, and the
// unrelated `tanh` no longer stands between its ops.

// CHECK-NOT: tensor<4096x4096xi1>
// CHECK: math.tanh
// CHECK: arith.mulf
// CHECK: arith.cmpi sle
// CHECK-NEXT: arith.select
// CHECK: math.exp

// A short one stays as it is.

// SHORT: arith.cmpi sle
// SHORT: -> tensor<64x64xi1>
// SHORT: arith.mulf
// SHORT: math.exp
// SHORT: math.tanh

!Heads = tensor<2x4096x8xf32>
!Scores = tensor<2x4096x4096xf32>
!Square = tensor<4096x4096xi32>

func.func @main(%q: !Heads, %rows: tensor<4096x1xi32>, %columns: tensor<4096xi32>, %hidden: !Scores)
    -> (!Heads, tensor<2x4096xf32>) {
  %queries = ein.broadcast %rows to [4096, 4096] : (tensor<4096x1xi32>) -> !Square
  %keys = ein.broadcast %columns to [4096, 4096] : (tensor<4096xi32>) -> !Square
  %sees = arith.cmpi sle, %keys, %queries : !Square
  %mask = ein.broadcast %sees to [2, 4096, 4096] : (tensor<4096x4096xi1>) -> tensor<2x4096x4096xi1>
  %scores = ein.einsum "hsd,htd->hst" %q, %q : (!Heads, !Heads) -> !Scores
  %masked = arith.select %mask, %scores, %hidden : tensor<2x4096x4096xi1>, !Scores
  %weights = math.exp %masked : !Scores
  %totals = ein.einsum "hst->hs" %weights : (!Scores) -> tensor<2x4096xf32>
  %v = math.tanh %q : !Heads
  %y = ein.einsum "hst,htd->hsd" %weights, %v : (!Scores, !Heads) -> !Heads
  return %y, %totals : !Heads, tensor<2x4096xf32>
}
