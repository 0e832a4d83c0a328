// RUN: my-opt %s --split-input-file --ein-insert-checks --ein-outline-preparations | FileCheck %s
// RUN: my-opt %s --split-input-file --ein-optimize | FileCheck %s --check-prefix=PLAIN

// The pipelines of my-opt have no loader behind them.
// PLAIN-NOT: call @prepare

!W = tensor<64x64xf32>

// The whole computation is taken, and equal ones share a function. A view of its result stays.
// CHECK-LABEL: func @shared
// CHECK-DAG: %[[A:.*]] = arith.constant dense_resource<a>
// CHECK-DAG: %[[B:.*]] = arith.constant dense_resource<b>
// CHECK-NEXT: %[[P:.*]] = call @prepare(%[[A]]) {ein.prepare}
// CHECK-NEXT: %[[Q:.*]] = call @prepare(%[[B]]) {ein.prepare}
// CHECK-NEXT: %[[T:.*]] = ein.transpose %[[Q]]
// CHECK-NEXT: ein.einsum "ij,jk,kl->il" %arg0, %[[P]], %[[T]]
// CHECK: func private @prepare(%arg0: tensor<64x64xf32>)
// CHECK-NEXT: arith.constant dense<2.0
// CHECK-NEXT: math.exp %arg0
// CHECK-NEXT: arith.mulf
// CHECK-NOT: func private
func.func @shared(%x: !W) -> !W {
  %two = arith.constant dense<2.0> : !W
  %a = arith.constant dense_resource<a> : !W
  %b = arith.constant dense_resource<b> : !W
  %0 = math.exp %a : !W
  %1 = arith.mulf %0, %two : !W
  %2 = math.exp %b : !W
  %3 = arith.mulf %2, %two : !W
  %4 = ein.transpose %3 axes [1, 0] : (!W) -> !W
  %y = ein.einsum "ij,jk,kl->il" %x, %1, %4 : (!W, !W, !W) -> !W
  return %y : !W
}

// -----

!W = tensor<64x64xf32>

// One preparation reads another.
// CHECK-LABEL: func @chained
// CHECK: %[[P:.*]] = call @prepare(
// CHECK-NEXT: %[[Q:.*]] = call @prepare_0(%[[P]])
// CHECK-NEXT: return %[[P]], %[[Q]]
func.func @chained() -> (!W, tensor<64xf32>) {
  %w = arith.constant dense_resource<w> : !W
  %0 = math.exp %w : !W
  %1 = ein.einsum "ij->j" %0 : (!W) -> tensor<64xf32>
  return %0, %1 : !W, tensor<64xf32>
}

// -----

!Q = tensor<64x64xi8>
!I = tensor<64x64xi32>

// Widened weights stay small, but their sums are prepared.
// CHECK-LABEL: func @widened
// CHECK: %[[W:.*]] = arith.constant dense_resource<w>
// CHECK-NEXT: %[[WIDE:.*]] = arith.extsi %[[W]]
// CHECK-NEXT: %[[SUM:.*]] = call @prepare(%[[W]])
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %[[WIDE]], %[[WIDE]]
// CHECK-NEXT: %[[SLICE:.*]] = tensor.extract_slice %[[SQUARE]]
// CHECK-NEXT: return %[[SUM]], %[[SLICE]]
func.func @widened() -> (tensor<64xi32>, tensor<8x64xi32>) {
  %w = arith.constant dense_resource<w> : !Q
  %0 = arith.extsi %w : !Q to !I
  %1 = ein.einsum "ij->j" %0 : (!I) -> tensor<64xi32>
  %2 = arith.muli %0, %0 : !I
  %3 = tensor.extract_slice %2[0, 0] [8, 64] [1, 1] : !I to tensor<8x64xi32>
  return %1, %3 : tensor<64xi32>, tensor<8x64xi32>
}

// -----

!W = tensor<64x64xf32>
!V = tensor<64xf32>

// Views, broadcasts, splats, small work and work on arguments stay.
// CHECK-LABEL: func @stays
// CHECK-NOT: call @
func.func @stays(%x: !W) -> (!W, !W, !W, !V, !W) {
  %w = arith.constant dense_resource<w> : !W
  %v = arith.constant dense_resource<v> : !V
  %ones = arith.constant dense<1.0> : !W
  %0 = ein.transpose %w axes [1, 0] : (!W) -> !W
  %1 = ein.broadcast %v to [64, 64] : (!V) -> !W
  %2 = math.exp %1 : !W
  %3 = math.exp %ones : !W
  %4 = math.exp %v : !V
  %5 = arith.addf %w, %x : !W
  return %0, %2, %3, %4, %5 : !W, !W, !W, !V, !W
}

// A mark takes what is small and grows, but only if it is constant.
// CHECK-LABEL: func @marked
// CHECK: call @prepare({{.*}}) {ein.prepare} : (tensor<64xf32>) -> tensor<64x64xf32>
// CHECK-NEXT: math.exp %arg0
// CHECK: func private @prepare
// CHECK-NOT: ein.einsum {{.*}}ein.prepare
func.func @marked(%x: !W) -> (!W, !W) {
  %v = arith.constant dense_resource<v> : !V
  %0 = ein.einsum "i,j->ij" %v, %v {ein.prepare} : (!V, !V) -> !W
  %1 = math.exp %x {ein.prepare} : !W
  return %0, %1 : !W, !W
}

// -----

!V = tensor<4096xf32>
!I = tensor<4096xi32>
#map = affine_map<(i) -> (i)>

// A lookup may fail, so it is taken only where every call runs it.
// CHECK-LABEL: func @lookups
// CHECK-NOT: linalg.generic
// CHECK: call @prepare(
// CHECK: scf.if
// CHECK: linalg.generic
// CHECK: einrt.assert
// CHECK: } else {
// CHECK-NEXT: call @prepare_0(
// CHECK: func private @prepare(
// CHECK: einrt.assert
func.func @lookups(%flag: i1) -> (!V, !V) {
  %w = arith.constant dense_resource<w> : !V
  %places = arith.constant dense_resource<places> : !I
  %empty = tensor.empty() : !V
  %sure = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
      ins(%places : !I) outs(%empty : !V) {
  ^bb0(%place: i32, %out: f32):
    %i = arith.index_cast %place : i32 to index
    %element = tensor.extract %w[%i] : !V
    linalg.yield %element : f32
  } -> !V
  %maybe = scf.if %flag -> !V {
    %0 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
        ins(%places : !I) outs(%empty : !V) {
    ^bb0(%place: i32, %out: f32):
      %i = arith.index_castui %place : i32 to index
      %element = tensor.extract %w[%i] : !V
      linalg.yield %element : f32
    } -> !V
    scf.yield %0 : !V
  } else {
    %0 = math.exp %w : !V
    scf.yield %0 : !V
  }
  return %sure, %maybe : !V, !V
}
