// RUN: my-opt %s --ein-raise | FileCheck %s
// What the lowering writes is raised again.
// RUN: my-opt %s --ein-raise --convert-ein-to-linalg --ein-raise | FileCheck %s

#lhs = affine_map<(i, k, j) -> (i, k)>
#rhs = affine_map<(i, k, j) -> (k, j)>
#out = affine_map<(i, k, j) -> (i, j)>
#product = {indexing_maps = [#lhs, #rhs, #out], iterator_types = ["parallel", "reduction", "parallel"]}

// CHECK-LABEL: @spread_over_ops
// CHECK-NEXT: ein.einsum max_plus "ac,cb->ab" %arg0, %arg1
// CHECK-NEXT: return
func.func @spread_over_ops(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %empty = tensor.empty() : tensor<2x3x4xf32>
  %0 = linalg.broadcast ins(%a : tensor<2x3xf32>) outs(%empty : tensor<2x3x4xf32>) dimensions = [2]
  %1 = linalg.broadcast ins(%b : tensor<3x4xf32>) outs(%empty : tensor<2x3x4xf32>) dimensions = [0]
  %2 = linalg.add ins(%0, %1 : tensor<2x3x4xf32>, tensor<2x3x4xf32>) outs(%empty : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %zero = arith.constant dense<0xFF800000> : tensor<2x4xf32>
  %3 = linalg.reduce { arith.maximumf } ins(%2 : tensor<2x3x4xf32>) outs(%zero : tensor<2x4xf32>) dimensions = [1]
  return %3 : tensor<2x4xf32>
}

// CHECK-LABEL: @accumulator
// CHECK: %[[SUM:.*]] = ein.einsum min_plus {{.*}} {path = [array<i64: 0, 1>]}
// CHECK: ins(%[[SUM]], %arg2
// CHECK: arith.minsi
func.func @accumulator(%a: tensor<2x3xi32>, %b: tensor<3x4xi32>, %c: tensor<2x4xi32>) -> tensor<2x4xi32> {
  %0 = linalg.generic #product ins(%a, %b : tensor<2x3xi32>, tensor<3x4xi32>) outs(%c : tensor<2x4xi32>) {
  ^bb0(%x: i32, %y: i32, %total: i32):
    %term = arith.addi %x, %y : i32
    %next = arith.minsi %term, %total : i32
    linalg.yield %next : i32
  } -> tensor<2x4xi32>
  return %0 : tensor<2x4xi32>
}

// Reducing each factor first would miss the terms that wrap.
// CHECK-LABEL: @unshared_sums
// CHECK-NOT: ein.einsum
func.func @unshared_sums(%a: tensor<2xi8>, %b: tensor<2xi8>, %c: tensor<i8>) -> tensor<i8> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> ()>],
      iterator_types = ["reduction", "reduction"]} ins(%a, %b : tensor<2xi8>, tensor<2xi8>) outs(%c : tensor<i8>) {
  ^bb0(%x: i8, %y: i8, %total: i8):
    %term = arith.addi %x, %y : i8
    %next = arith.maxsi %term, %total : i8
    linalg.yield %next : i8
  } -> tensor<i8>
  return %0 : tensor<i8>
}

// CHECK-LABEL: @log
// CHECK-NEXT: ein.einsum log
// CHECK-NEXT: return
func.func @log(%a: tensor<2x3xf64>, %b: tensor<3x4xf64>) -> tensor<2x4xf64> {
  %0 = ein.einsum log "ik,kj->ij" %a, %b : (tensor<2x3xf64>, tensor<3x4xf64>) -> tensor<2x4xf64>
  return %0 : tensor<2x4xf64>
}

// CHECK-LABEL: @drops_nan
// CHECK-NOT: ein.einsum
// CHECK: return
func.func @drops_nan(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %0 = linalg.generic #product ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%c : tensor<2x4xf32>) {
  ^bb0(%x: f32, %y: f32, %total: f32):
    %term = arith.addf %x, %y : f32
    %next = arith.maxnumf %term, %total : f32
    linalg.yield %next : f32
  } -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @terms_have_another_user
// CHECK-NOT: ein.einsum
// CHECK: return
func.func @terms_have_another_user(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>, %c: tensor<2xf32>)
    -> (tensor<2x3xf32>, tensor<2xf32>) {
  %0 = linalg.add ins(%a, %b : tensor<2x3xf32>, tensor<2x3xf32>) outs(%a : tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = linalg.reduce { arith.maximumf } ins(%0 : tensor<2x3xf32>) outs(%c : tensor<2xf32>) dimensions = [1]
  return %0, %1 : tensor<2x3xf32>, tensor<2xf32>
}
