// RUN: my-opt %s -split-input-file --ein-raise | FileCheck %s

// CHECK-LABEL: func @filled_product
// CHECK-NEXT: %[[Y:.*]] = ein.einsum "ac,cb->ab" %arg0, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @filled_product(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x4xf32>) -> tensor<2x4xf32>
  %y = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%zeros : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: func @accumulating_contract
// CHECK-NEXT: %[[Y:.*]] = ein.einsum "ca,cb->ab" %arg0, %arg1
// CHECK: linalg.add ins(%[[Y]], %arg2
func.func @accumulating_contract(%a: tensor<3x2xf32>, %b: tensor<3x4xf32>, %c: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %y = linalg.contract indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%a, %b : tensor<3x2xf32>, tensor<3x4xf32>) outs(%c : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: func @widening_product
// CHECK-COUNT-2: arith.extsi {{.*}} to tensor<{{.*}}xi32>
// CHECK-NEXT: ein.einsum
func.func @widening_product(%a: tensor<2x3xi8>, %b: tensor<3x4xi8>, %c: tensor<2x4xi32>) -> tensor<2x4xi32> {
  %y = linalg.matmul ins(%a, %b : tensor<2x3xi8>, tensor<3x4xi8>) outs(%c : tensor<2x4xi32>) -> tensor<2x4xi32>
  return %y : tensor<2x4xi32>
}

// An einsum would sum halves in f32.
// CHECK-LABEL: func @sum_in_halves
// CHECK-NEXT: linalg.matmul
func.func @sum_in_halves(%a: tensor<2x3xf16>, %b: tensor<3x4xf16>, %c: tensor<2x4xf16>) -> tensor<2x4xf16> {
  %y = linalg.matmul ins(%a, %b : tensor<2x3xf16>, tensor<3x4xf16>) outs(%c : tensor<2x4xf16>) -> tensor<2x4xf16>
  return %y : tensor<2x4xf16>
}

// -----

#dot = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}

// CHECK-LABEL: func @generic_dot
// CHECK-NEXT: ein.einsum "a,a->"
func.func @generic_dot(%a: tensor<8xf32>, %b: tensor<8xf32>, %c: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic #dot ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%c : tensor<f32>) {
  ^bb0(%x: f32, %w: f32, %sum: f32):
    %term = arith.mulf %w, %x : f32
    %next = arith.addf %term, %sum : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: func @other_semiring
// CHECK-NEXT: linalg.generic
func.func @other_semiring(%a: tensor<8xf32>, %b: tensor<8xf32>, %c: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic #dot ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%c : tensor<f32>) {
  ^bb0(%x: f32, %w: f32, %sum: f32):
    %term = arith.mulf %w, %x : f32
    %next = arith.maximumf %term, %sum : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: func @accumulator_as_factor
// CHECK-NEXT: linalg.generic
func.func @accumulator_as_factor(%a: tensor<8xf32>, %b: tensor<8xf32>, %c: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic #dot ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%c : tensor<f32>) {
  ^bb0(%x: f32, %w: f32, %sum: f32):
    %term = arith.mulf %x, %sum : f32
    %next = arith.addf %term, %sum : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// The unused operand gives the sum its length.
// CHECK-LABEL: func @loop_without_factor
// CHECK-NEXT: linalg.generic
func.func @loop_without_factor(%a: tensor<f32>, %b: tensor<8xf32>, %c: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%a, %b : tensor<f32>, tensor<8xf32>) outs(%c : tensor<f32>) {
  ^bb0(%x: f32, %w: f32, %sum: f32):
    %next = arith.addf %x, %sum : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: func @window
// CHECK-NEXT: linalg.conv_1d
func.func @window(%a: tensor<8xf32>, %b: tensor<3xf32>, %c: tensor<6xf32>) -> tensor<6xf32> {
  %y = linalg.conv_1d ins(%a, %b : tensor<8xf32>, tensor<3xf32>) outs(%c : tensor<6xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

// CHECK-LABEL: func @views
// CHECK-NEXT: ein.transpose %arg0 axes [1, 0]
// CHECK-NEXT: ein.contiguous
// CHECK-NEXT: ein.unsqueeze {{.*}} axes [1]
// CHECK-NEXT: ein.broadcast {{.*}} to [3, 4, 2]
// CHECK-NEXT: ein.reshape {{.*}} to [12, 2]
// CHECK-NEXT: ein.reshape {{.*}} to [2, 6, 2]
// CHECK-NEXT: return
func.func @views(%x: tensor<2x3xf32>) -> tensor<2x6x2xf32> {
  %e = tensor.empty() : tensor<3x2xf32>
  %t = linalg.transpose ins(%x : tensor<2x3xf32>) outs(%e : tensor<3x2xf32>) permutation = [1, 0]
  %c = linalg.copy ins(%t : tensor<3x2xf32>) outs(%e : tensor<3x2xf32>) -> tensor<3x2xf32>
  %f = tensor.empty() : tensor<3x4x2xf32>
  %b = linalg.broadcast ins(%c : tensor<3x2xf32>) outs(%f : tensor<3x4x2xf32>) dimensions = [1]
  %m = tensor.collapse_shape %b [[0, 1], [2]] : tensor<3x4x2xf32> into tensor<12x2xf32>
  %y = tensor.expand_shape %m [[0, 1], [2]] output_shape [2, 6, 2] : tensor<12x2xf32> into tensor<2x6x2xf32>
  return %y : tensor<2x6x2xf32>
}

// CHECK-LABEL: func @reshape_by_tensor
// CHECK: ein.reshape %arg0
// CHECK-NOT: tensor.reshape
func.func @reshape_by_tensor(%x: tensor<?x6xf32>) -> tensor<?x2x3xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %rows = tensor.dim %x, %c0 : tensor<?x6xf32>
  %n = arith.index_cast %rows : index to i64
  %boxed = tensor.from_elements %n : tensor<i64>
  %again = tensor.extract %boxed[] : tensor<i64>
  %shape = tensor.from_elements %again, %c2, %c3 : tensor<3xi64>
  %y = tensor.reshape %x(%shape) : (tensor<?x6xf32>, tensor<3xi64>) -> tensor<?x2x3xf32>
  return %y : tensor<?x2x3xf32>
}

// CHECK-LABEL: func @converting_copy
// CHECK-NEXT: linalg.copy
func.func @converting_copy(%x: tensor<4xf32>, %e: tensor<4xf16>) -> tensor<4xf16> {
  %y = linalg.copy ins(%x : tensor<4xf32>) outs(%e : tensor<4xf16>) -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// Only the diagonal of the destination is written.
// CHECK-LABEL: func @partial_write
// CHECK-NEXT: linalg.generic
func.func @partial_write(%x: tensor<4xf32>, %e: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%e : tensor<4x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

#map = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// CHECK-LABEL: func @indexed_broadcast
// CHECK: ein.broadcast %arg0
// CHECK-NOT: linalg.generic
func.func @indexed_broadcast(%x: tensor<?xf32>, %e: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?xf32>
  %n = tensor.dim %e, %c0 : tensor<?xf32>
  %one = arith.cmpi eq, %m, %c1 : index
  %same = arith.cmpi eq, %m, %n : index
  %fits = arith.ori %one, %same : i1
  cf.assert %fits, "only broadcasting singleton dimensions supported"
  %y = linalg.generic #map outs(%e : tensor<?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = arith.select %one, %c0, %i : index
    %element = tensor.extract %x[%j] : tensor<?xf32>
    linalg.yield %element : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// Without the assertion, this may take the start of a longer tensor.
// CHECK-LABEL: func @indexed_prefix
// CHECK: linalg.generic
func.func @indexed_prefix(%x: tensor<?xf32>, %e: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?xf32>
  %one = arith.cmpi eq, %m, %c1 : index
  %y = linalg.generic #map outs(%e : tensor<?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = arith.select %one, %c0, %i : index
    %element = tensor.extract %x[%j] : tensor<?xf32>
    linalg.yield %element : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: func @indexed_reversal
// CHECK: linalg.generic
func.func @indexed_reversal(%x: tensor<4xf32>, %e: tensor<4xf32>) -> tensor<4xf32> {
  %c3 = arith.constant 3 : index
  %y = linalg.generic #map outs(%e : tensor<4xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = arith.subi %c3, %i : index
    %element = tensor.extract %x[%j] : tensor<4xf32>
    linalg.yield %element : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// The first assertion becomes a located check, and proves the second.
// CHECK-LABEL: func @assertions
// CHECK: einrt.assert %{{.*}}, ["first"]
// CHECK-NOT: assert
// CHECK: arith.addf
func.func @assertions(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?xf32>
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  %same = arith.cmpi eq, %m, %n : index
  cf.assert %same, "first"
  %fits = arith.cmpi sle, %n, %m : index
  cf.assert %fits, "second"
  %sum = arith.addf %x, %y : tensor<?xf32>
  return %sum : tensor<?xf32>
}
