// RUN: my-opt %s --ein-merge-einsums | FileCheck %s

// At the likely length it would be cheaper to multiply the values by the keys
// first, but that product is quadratic in the length.

// CHECK-LABEL: @attention
// CHECK: ein.einsum "st,td->sd"
// CHECK: ein.einsum "sd,ud->su"

// Without a normalization there is no attention, and the products merge.

// CHECK-LABEL: @plain
// CHECK: ein.einsum "{{[a-zA-Z]+,[a-zA-Z]+,[a-zA-Z]+}}->

!Rows = tensor<?x64xf32>
!Scores = tensor<?x?xf32>

func.func @attention(%p: !Scores {ein.size_hint = array<i64: 2, 2>},
                     %v: !Rows {ein.size_hint = array<i64: 2, 64>}) -> (!Rows, tensor<?xf32>) {
  %q = ein.einsum "st,td->sd" %p, %v : (!Scores, !Rows) -> !Rows
  %scores = ein.einsum "sd,ud->su" %q, %v : (!Rows, !Rows) -> !Scores
  %weights = math.exp %scores : !Scores
  %totals = ein.einsum "su->s" %weights : (!Scores) -> tensor<?xf32>
  %y = ein.einsum "su,ud->sd" %weights, %v : (!Scores, !Rows) -> !Rows
  return %y, %totals : !Rows, tensor<?xf32>
}

func.func @plain(%p: !Scores {ein.size_hint = array<i64: 2, 2>},
                 %v: !Rows {ein.size_hint = array<i64: 2, 64>}) -> !Scores {
  %q = ein.einsum "st,td->sd" %p, %v : (!Scores, !Rows) -> !Rows
  %scores = ein.einsum "sd,ud->su" %q, %v : (!Rows, !Rows) -> !Scores
  return %scores : !Scores
}
