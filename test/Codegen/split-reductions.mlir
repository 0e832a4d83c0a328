// RUN: my-opt %s --ein-split-reductions | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#rows = {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
!Terms = tensor<4x100xf32>
!Values = tensor<4xf32>
!Places = tensor<4xi32>

// CHECK-LABEL: func @independent_sums
// CHECK: linalg.generic {{.*}} outs(%arg1 :
// CHECK-NOT: arith.mulf
// CHECK: linalg.generic {{.*}} outs(%arg1 :
// CHECK: arith.mulf
func.func @independent_sums(%x: !Terms, %start: !Values) -> (!Values, !Values) {
  %r:2 = linalg.generic #rows ins(%x : !Terms) outs(%start, %start : !Values, !Values) {
  ^bb0(%term: f32, %sum: f32, %squares: f32):
    %square = arith.mulf %term, %term : f32
    %0 = arith.addf %sum, %term : f32
    %1 = arith.addf %squares, %square : f32
    linalg.yield %0, %1 : f32, f32
  } -> (!Values, !Values)
  return %r#0, %r#1 : !Values, !Values
}

// CHECK-LABEL: func @coupled_sums
// CHECK-NEXT: :2 = linalg.generic
func.func @coupled_sums(%x: !Terms, %start: !Values) -> !Values {
  %r:2 = linalg.generic #rows ins(%x : !Terms) outs(%start, %start : !Values, !Values) {
  ^bb0(%term: f32, %sum: f32, %sums: f32):
    %0 = arith.addf %sum, %term : f32
    %1 = arith.addf %sums, %0 : f32
    linalg.yield %0, %1 : f32, f32
  } -> (!Values, !Values)
  return %r#1 : !Values
}

// The first NaN wins, and the positions come as a tensor.
// CHECK-LABEL: func @jax
// CHECK: arith.maxnumf
// CHECK: arith.cmpf oeq
// CHECK: arith.cmpf uno
// CHECK: arith.minui
// CHECK-NOT: :2 = linalg.generic
func.func @jax(%x: !Terms, %values: !Values, %places: !Places) -> !Places {
  %empty = tensor.empty() : tensor<4x100xi32>
  %iota = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<4x100xi32>) {
  ^bb0(%unused: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    linalg.yield %here : i32
  } -> tensor<4x100xi32>
  %r:2 = linalg.reduce ins(%x, %iota : !Terms, tensor<4x100xi32>)
      outs(%values, %places : !Values, !Places) dimensions = [1]
      (%term: f32, %here: i32, %best: f32, %place: i32) {
    %above = arith.cmpf ogt, %best, %term : f32
    %nan = arith.cmpf une, %best, %best : f32
    %stays = arith.ori %above, %nan : i1
    %ties = arith.cmpf oeq, %best, %term : f32
    %earlier = arith.cmpi slt, %place, %here : i32
    %first = arith.andi %ties, %earlier : i1
    %holds = arith.ori %stays, %first : i1
    %0 = arith.select %stays, %best, %term : f32
    %1 = arith.select %holds, %place, %here : i32
    linalg.yield %0, %1 : f32, i32
  }
  return %r#1 : !Places
}

// The position is that of the maximum before the first NaN.
// CHECK-LABEL: func @torch
// CHECK: arith.cmpf uno
// CHECK: arith.minui
// CHECK: arith.maxnumf
// CHECK: arith.minui
// CHECK-NOT: :2 = linalg.generic
func.func @torch(%x: !Terms, %values: !Values, %places: !Places) -> (!Values, !Places) {
  %r:2 = linalg.generic #rows ins(%x : !Terms) outs(%values, %places : !Values, !Places) {
  ^bb0(%term: f32, %best: f32, %place: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %0 = arith.maximumf %term, %best : f32
    %wins = arith.cmpf ogt, %term, %best : f32
    %1 = arith.select %wins, %here, %place : i32
    linalg.yield %0, %1 : f32, i32
  } -> (!Values, !Places)
  return %r#0, %r#1 : !Values, !Places
}

// Each NaN starts the search anew, so no single term decides it.
// CHECK-LABEL: func @forgets_at_nan
// CHECK-NEXT: :2 = linalg.generic
func.func @forgets_at_nan(%x: !Terms, %values: !Values, %places: !Places) -> !Places {
  %r:2 = linalg.generic #rows ins(%x : !Terms) outs(%values, %places : !Values, !Places) {
  ^bb0(%term: f32, %best: f32, %place: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %wins = arith.cmpf ugt, %term, %best : f32
    %0 = arith.select %wins, %term, %best : f32
    %1 = arith.select %wins, %here, %place : i32
    linalg.yield %0, %1 : f32, i32
  } -> (!Values, !Places)
  return %r#1 : !Places
}
