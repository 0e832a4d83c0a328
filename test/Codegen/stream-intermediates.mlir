// RUN: my-opt %s --ein-lower-to-linalg=strided-views --ein-fuse-elementwise \
// RUN:   --ein-stream-intermediates | FileCheck %s
// RUN: my-opt %s --ein-to-plans='cpu=x86-64-v3 threads=2' | FileCheck %s --check-prefix=PLAN

!X = tensor<3000x3xf32>
!Y = tensor<4000x3xf32>
!Pairs = tensor<3000x4000xf32>
!Apart = tensor<3000x4000x3xf32>
!Rows = tensor<3000xf32>
!Columns = tensor<4000xf32>

// No tensor of pairs is stored, unless a function says otherwise.
// PLAN-NOT: memref.alloc{{.*}}4000x3000
// PLAN-NOT: memref.alloc{{.*}}3000x4000

// Both sums subtract for themselves, and read the columns' points transposed.
// CHECK-LABEL: func @cheap_differences
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<3x4000xf32>)
// CHECK-NOT: tensor<3000x4000x3xf32>
// CHECK: attrs = {einrt.streamed}
// CHECK: arith.subf
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<3000x3xf32>)
// CHECK: arith.subf
func.func @cheap_differences(%x: !X, %y: !Y) -> !X {
  %column = ein.unsqueeze %x axes [1] : (!X) -> tensor<3000x1x3xf32>
  %xs = ein.broadcast %column to [3000, 4000, 3] : (tensor<3000x1x3xf32>) -> !Apart
  %ys = ein.broadcast %y to [3000, 4000, 3] : (!Y) -> !Apart
  %apart = arith.subf %ys, %xs : !Apart
  %squares = ein.einsum "ijd,ijd->ij" %apart, %apart : (!Apart, !Apart) -> !Pairs
  %forces = ein.einsum "ijd,ij->id" %apart, %squares : (!Apart, !Pairs) -> !X
  return %forces : !X
}

// A costly tensor is computed once, with its short axis moved out.
// CHECK-LABEL: func @costly_differences
// CHECK: outs(%{{.*}} : tensor<3000x3x4000xf32>) attrs = {einrt.streamed}
// CHECK: math.tanh
// CHECK-NOT: math.tanh
func.func @costly_differences(%x: !X, %y: !Y) -> !X {
  %products = ein.einsum "id,jd->ijd" %x, %y : (!X, !Y) -> !Apart
  %apart = math.tanh %products : !Apart
  %sums = ein.einsum "ijd->ij" %apart : (!Apart) -> !Pairs
  %forces = ein.einsum "ijd,ij->id" %apart, %sums : (!Apart, !Pairs) -> !X
  return %forces : !X
}

// CHECK-LABEL: func @columns
// CHECK: outs(%{{.*}} : tensor<4000x3000xf32>) attrs = {einrt.streamed}
// CHECK-NOT: einrt.carried
func.func @columns(%x: !X, %y: !Y) -> !Columns {
  %s = ein.einsum "id,jd->ij" %x, %y : (!X, !Y) -> !Pairs
  %k = math.exp %s : !Pairs
  %sums = ein.einsum "ij->j" %k : (!Pairs) -> !Columns
  return %sums : !Columns
}

// The square root, which the stream does not need, waits until that has ended.
// CHECK-LABEL: func @rows_and_columns
// CHECK: math.exp
// CHECK-NOT: {{math.exp|math.sqrt}}
// CHECK: outs(%{{.*}} : tensor<4000xf32>) attrs = {einrt.carried}
// CHECK: math.sqrt
func.func @rows_and_columns(%x: !X, %y: !Y) -> (!Rows, !Rows, !Columns) {
  %s = ein.einsum "id,jd->ij" %x, %y : (!X, !Y) -> !Pairs
  %k = math.exp %s : !Pairs
  %rows = ein.einsum "ij->i" %k : (!Pairs) -> !Rows
  %roots = math.sqrt %rows : !Rows
  %columns = ein.einsum "ij->j" %k : (!Pairs) -> !Columns
  return %rows, %roots, %columns : !Rows, !Rows, !Columns
}

// The second pass needs all of the first, and so computes the matrix again.
// CHECK-LABEL: func @two_passes
// CHECK: outs(%{{.*}} : tensor<f32>) attrs = {einrt.carried}
// CHECK: attrs = {einrt.streamed}
// CHECK: math.exp
func.func @two_passes(%x: !X, %y: !Y) -> !Rows {
  %s = ein.einsum "id,jd->ij" %x, %y : (!X, !Y) -> !Pairs
  %k = math.exp %s : !Pairs
  %total = ein.einsum "ij->" %k : (!Pairs) -> tensor<f32>
  %totals = ein.broadcast %total to [3000, 4000] : (tensor<f32>) -> !Pairs
  %less = arith.minimumf %k, %totals : !Pairs
  %rows = ein.einsum "ij->i" %less : (!Pairs) -> !Rows
  return %rows : !Rows
}

// CHECK-LABEL: func @dynamic
// CHECK: attrs = {einrt.streamed}
// CHECK: attrs = {einrt.carried}
// PLAN-LABEL: func @dynamic
func.func @dynamic(%x: tensor<?x3xf32>, %y: tensor<?x3xf32>) -> tensor<f32> {
  %s = ein.einsum "id,jd->ij" %x, %y : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x?xf32>
  %k = math.exp %s : tensor<?x?xf32>
  %total = ein.einsum "ij->" %k : (tensor<?x?xf32>) -> tensor<f32>
  return %total : tensor<f32>
}

// A matrix of moderate size is stored rather than computed twice.
// CHECK-LABEL: func @two_short_passes
// CHECK-NOT: einrt.streamed
func.func @two_short_passes(%x: tensor<500x3xf32>) -> tensor<500xf32> {
  %s = ein.einsum "id,jd->ij" %x, %x : (tensor<500x3xf32>, tensor<500x3xf32>) -> tensor<500x500xf32>
  %total = ein.einsum "ij,ij->" %s, %s : (tensor<500x500xf32>, tensor<500x500xf32>) -> tensor<f32>
  %totals = ein.broadcast %total to [500, 500] : (tensor<f32>) -> tensor<500x500xf32>
  %less = arith.minimumf %s, %totals : tensor<500x500xf32>
  %rows = ein.einsum "ij->i" %less : (tensor<500x500xf32>) -> tensor<500xf32>
  return %rows : tensor<500xf32>
}

// So is a large one, if it takes long to compute.
// CHECK-LABEL: func @two_costly_passes
// CHECK-NOT: einrt.streamed
func.func @two_costly_passes(%x: tensor<3000x256xf32>, %y: tensor<4000x256xf32>) -> !Rows {
  %s = ein.einsum "id,jd->ij" %x, %y : (tensor<3000x256xf32>, tensor<4000x256xf32>) -> !Pairs
  %total = ein.einsum "ij,ij->" %s, %s : (!Pairs, !Pairs) -> tensor<f32>
  %totals = ein.broadcast %total to [3000, 4000] : (tensor<f32>) -> !Pairs
  %less = arith.minimumf %s, %totals : !Pairs
  %rows = ein.einsum "ij->i" %less : (!Pairs) -> !Rows
  return %rows : !Rows
}

// The product packs its own factors, so they are not transposed either.
// CHECK-LABEL: func @returned
// CHECK-NOT: {{einrt.streamed|tensor<3x4000xf32>}}
func.func @returned(%x: !X, %y: !Y) -> (!Pairs, !Columns) {
  %s = ein.einsum "id,jd->ij" %x, %y : (!X, !Y) -> !Pairs
  %sums = ein.einsum "ij->j" %s : (!Pairs) -> !Columns
  return %s, %sums : !Pairs, !Columns
}

// No row of the result can be computed from one row of the matrix.
// CHECK-LABEL: func @read_both_ways
// CHECK-NOT: einrt.streamed
func.func @read_both_ways(%x: !X) -> !Rows {
  %s = ein.einsum "id,jd->ij" %x, %x : (!X, !X) -> tensor<3000x3000xf32>
  %rows = ein.einsum "ij,ji->i" %s, %s : (tensor<3000x3000xf32>, tensor<3000x3000xf32>) -> !Rows
  return %rows : !Rows
}

// CHECK-LABEL: func @perceptron
// CHECK-NOT: einrt.streamed
func.func @perceptron(%x: tensor<9000x64xf32>, %w: tensor<64x256xf32>) -> tensor<9000x64xf32> {
  %h = ein.einsum "id,dh->ih" %x, %w : (tensor<9000x64xf32>, tensor<64x256xf32>) -> tensor<9000x256xf32>
  %t = math.tanh %h : tensor<9000x256xf32>
  %y = ein.einsum "ih,dh->id" %t, %w : (tensor<9000x256xf32>, tensor<64x256xf32>) -> tensor<9000x64xf32>
  return %y : tensor<9000x64xf32>
}

// A batch that is likely 1 is still an axis of the rows, and stays outermost.
// CHECK-LABEL: func @hinted_batch
// CHECK: outs(%{{.*}} : tensor<?x3000x4000xf32>) attrs = {einrt.streamed}
func.func @hinted_batch(%x: tensor<?x3000x3xf32> {ein.size_hint = array<i64: 1, 3000, 3>}, %y: !Y)
    -> tensor<?x3000xf32> {
  %s = ein.einsum "bid,jd->bij" %x, %y : (tensor<?x3000x3xf32>, !Y) -> tensor<?x3000x4000xf32>
  %k = math.exp %s : tensor<?x3000x4000xf32>
  %rows = ein.einsum "bij->bi" %k : (tensor<?x3000x4000xf32>) -> tensor<?x3000xf32>
  return %rows : tensor<?x3000xf32>
}

// A tensor that has no more dynamic extents than an argument has not grown.
// CHECK-LABEL: func @as_dynamic_as_an_argument
// CHECK-NOT: einrt.streamed
func.func @as_dynamic_as_an_argument(%x: tensor<?x3xf32>, %y: tensor<?x3xf32>, %z: tensor<?x?xf32>)
    -> tensor<f32> {
  %s = ein.einsum "id,jd->ij" %x, %y : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x?xf32>
  %k = math.exp %s : tensor<?x?xf32>
  %total = ein.einsum "ij->" %k : (tensor<?x?xf32>) -> tensor<f32>
  return %total : tensor<f32>
}
