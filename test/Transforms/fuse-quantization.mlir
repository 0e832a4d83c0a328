// RUN: my-opt %s --ein-fuse-quantization | FileCheck %s
// RUN: my-opt %s --ein-optimize | FileCheck %s --check-prefix=PIPELINE
// RUN: my-opt %s --ein-optimize=reassociate=false | FileCheck %s --check-prefix=ORDERED

// The zero point multiplies the sums of the columns, and the scales of the columns come last.
// CHECK-LABEL: @columns
// CHECK: ein.einsum "kj->j" {{.*}} -> tensor<4xi32>
// CHECK: %[[PRODUCT:.*]] = ein.einsum "ik,kj->ij" {{.*}} -> tensor<2x4xi32>
// CHECK: %[[SUMS:.*]] = arith.subi %[[PRODUCT]]
// CHECK: %[[FLOATS:.*]] = arith.sitofp %[[SUMS]]
// CHECK: arith.mulf %[[FLOATS]]
// PIPELINE-LABEL: @columns
// PIPELINE: ein.einsum "ik,kj->ij" {{.*}} -> tensor<2x4xi32>
// ORDERED-LABEL: @columns
// ORDERED: ein.einsum "ik,kj->ij" {{.*}} -> tensor<2x4xf32>
func.func @columns(%a: tensor<2x8xi8>, %b: tensor<8x4xi8>, %s: tensor<4xf32>) -> tensor<2x4xf32> {
  %zero = arith.constant dense<200.0> : tensor<2x8xf32>
  %0 = arith.uitofp %a : tensor<2x8xi8> to tensor<2x8xf32>
  %x = arith.subf %0, %zero : tensor<2x8xf32>
  %1 = arith.sitofp %b : tensor<8x4xi8> to tensor<8x4xf32>
  %2 = ein.broadcast %s to [8, 4] : (tensor<4xf32>) -> tensor<8x4xf32>
  %w = arith.mulf %1, %2 : tensor<8x4xf32>
  %y = ein.einsum "ik,kj->ij" %x, %w : (tensor<2x8xf32>, tensor<8x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: @padded_window
// CHECK: %[[ZERO:.*]] = arith.trunci %{{.*}} : i32 to i8
// CHECK: %[[FILLED:.*]] = linalg.fill ins(%[[ZERO]] : i8)
// CHECK: %[[PADDED:.*]] = tensor.insert_slice %arg0 into %[[FILLED]]
// CHECK: linalg.generic {{.*}} ins(%[[PADDED]], %arg1 : tensor<10xi8>, tensor<3xi8>) outs(%{{.*}} : tensor<8xi32>)
func.func @padded_window(%a: tensor<8xi8>, %b: tensor<3xi8>) -> tensor<8xf32> {
  %zero = arith.constant dense<7.0> : tensor<8xf32>
  %margins = arith.constant dense<0.0> : tensor<10xf32>
  %start = arith.constant dense<0.0> : tensor<8xf32>
  %0 = arith.uitofp %a : tensor<8xi8> to tensor<8xf32>
  %1 = arith.subf %0, %zero : tensor<8xf32>
  %x = tensor.insert_slice %1 into %margins[1] [8] [1] : tensor<8xf32> into tensor<10xf32>
  %w = arith.sitofp %b : tensor<3xi8> to tensor<3xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %w : tensor<10xf32>, tensor<3xf32>) outs(%start : tensor<8xf32>) {
  ^bb0(%p: f32, %q: f32, %total: f32):
    %term = arith.mulf %p, %q : f32
    %sum = arith.addf %total, %term : f32
    linalg.yield %sum : f32
  } -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// A convolution with a filter of one pixel is such an einsum. It is scaled after its reshape.
// CHECK-LABEL: @unit_axes
// CHECK: %[[PRODUCT:.*]] = ein.einsum "xgc,goc->xgo" {{.*}} -> tensor<2x1x4xi32>
// CHECK: %[[VIEW:.*]] = ein.reshape %[[PRODUCT]]
// CHECK: arith.sitofp %[[VIEW]]
func.func @unit_axes(%a: tensor<2x1x8xi8>, %b: tensor<1x4x8x1xi8>) -> tensor<2x4xf32> {
  %x = arith.uitofp %a : tensor<2x1x8xi8> to tensor<2x1x8xf32>
  %w = arith.sitofp %b : tensor<1x4x8x1xi8> to tensor<1x4x8x1xf32>
  %0 = ein.einsum "xgc,goct->xgo" %x, %w : (tensor<2x1x8xf32>, tensor<1x4x8x1xf32>) -> tensor<2x1x4xf32>
  %y = ein.reshape %0 to [2, 4] : (tensor<2x1x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// A sum of integers may wrap around, so it may have any length, and its order does not matter.
// CHECK-LABEL: @dynamic_length
// CHECK: ein.einsum "k->" {{.*}} -> tensor<i32>
// CHECK: arith.index_cast
// ORDERED-LABEL: @dynamic_length
// ORDERED: arith.xori
func.func @dynamic_length(%a: tensor<?xi8>) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : tensor<?xi8>
  %seven = arith.constant dense<7> : tensor<i32>
  %zero = ein.broadcast %seven to [%n] : (tensor<i32>) -> tensor<?xi32>
  %0 = arith.extui %a : tensor<?xi8> to tensor<?xi32>
  %x = arith.subi %0, %zero : tensor<?xi32>
  %y = ein.einsum "k,k->" %x, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<i32>
  return %y : tensor<i32>
}

// The pass leaves all the following products.
// CHECK-LABEL: @may_be_broadcast
// CHECK-NOT: arith.xori
func.func @may_be_broadcast(%a: tensor<?xi8>, %b: tensor<8xi8>) -> tensor<i32> {
  %zero = arith.constant dense<7> : tensor<8xi32>
  %x = arith.extui %a : tensor<?xi8> to tensor<?xi32>
  %0 = arith.extui %b : tensor<8xi8> to tensor<8xi32>
  %w = arith.subi %0, %zero : tensor<8xi32>
  %y = ein.einsum "k,k->" %x, %w : (tensor<?xi32>, tensor<8xi32>) -> tensor<i32>
  return %y : tensor<i32>
}

// CHECK-LABEL: @scale_along_the_sum
// CHECK-NOT: i32
func.func @scale_along_the_sum(%a: tensor<8xi8>, %s: tensor<8xf32>) -> tensor<f32> {
  %x = arith.sitofp %a : tensor<8xi8> to tensor<8xf32>
  %w = arith.mulf %x, %s : tensor<8xf32>
  %y = ein.einsum "k,k->" %x, %w : (tensor<8xf32>, tensor<8xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func @zero_that_is_no_byte(%a: tensor<8xi8>) -> tensor<f32> {
  %zero = arith.constant dense<200.0> : tensor<8xf32>
  %x = arith.sitofp %a : tensor<8xi8> to tensor<8xf32>
  %w = arith.subf %x, %zero : tensor<8xf32>
  %y = ein.einsum "k,k->" %x, %w : (tensor<8xf32>, tensor<8xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func @padding_with_ones(%a: tensor<8xi8>) -> tensor<f32> {
  %ones = arith.constant dense<1.0> : tensor<9xf32>
  %0 = arith.sitofp %a : tensor<8xi8> to tensor<8xf32>
  %x = tensor.insert_slice %0 into %ones[1] [8] [1] : tensor<8xf32> into tensor<9xf32>
  %y = ein.einsum "k,k->" %x, %x : (tensor<9xf32>, tensor<9xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func @may_overflow(%a: tensor<33026xi8>, %b: tensor<?xi8>) -> (tensor<f32>, tensor<f32>) {
  %x = arith.uitofp %a : tensor<33026xi8> to tensor<33026xf32>
  %y = ein.einsum "k,k->" %x, %x : (tensor<33026xf32>, tensor<33026xf32>) -> tensor<f32>
  %w = arith.uitofp %b : tensor<?xi8> to tensor<?xf32>
  %z = ein.einsum "k,k->" %w, %w : (tensor<?xf32>, tensor<?xf32>) -> tensor<f32>
  return %y, %z : tensor<f32>, tensor<f32>
}

func.func @halves_and_semirings(%a: tensor<8xi8>) -> (tensor<f16>, tensor<f32>) {
  %x = arith.sitofp %a : tensor<8xi8> to tensor<8xf16>
  %y = ein.einsum "k,k->" %x, %x : (tensor<8xf16>, tensor<8xf16>) -> tensor<f16>
  %w = arith.sitofp %a : tensor<8xi8> to tensor<8xf32>
  %z = ein.einsum max_plus "k,k->" %w, %w : (tensor<8xf32>, tensor<8xf32>) -> tensor<f32>
  return %y, %z : tensor<f16>, tensor<f32>
}
