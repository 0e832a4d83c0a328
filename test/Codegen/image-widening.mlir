// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-plans=cpu=haswell | my-opt | FileCheck %s --check-prefixes=CHECK,PAIRS
// RUN: my-opt %s --ein-to-plans=cpu=znver4 | FileCheck %s --check-prefixes=CHECK,VNNI

#image = affine_map<(x, o, t, c) -> (x + t, c)>
#filter = affine_map<(x, o, t, c) -> (t, c, o)>
#result = affine_map<(x, o, t, c) -> (x, o)>
#convolution = {
  indexing_maps = [#image, #filter, #result],
  iterator_types = ["parallel", "parallel", "reduction", "reduction"]
}

// A CPU with a dot product of bytes reads them as they are.
// CHECK-LABEL: @even
// PAIRS: %[[HALVES:.*]] = memref.alloc() {{.*}} : memref<528xi16>
// PAIRS: einrt.call @widen_image{{.*}}(%arg0, %[[HALVES]])
// PAIRS: einrt.call @byte_product{{.*}}(%[[HALVES]],
// VNNI-NOT: @widen_image
func.func @even(%a: tensor<66x8xi8>, %b: tensor<3x8x16xi8>, %start: tensor<64x16xi32>) -> tensor<64x16xi32> {
  %y = linalg.generic #convolution ins(%a, %b : tensor<66x8xi8>, tensor<3x8x16xi8>) outs(%start : tensor<64x16xi32>) {
  ^bb0(%p: i8, %q: i8, %total: i32):
    %x = arith.extui %p : i8 to i32
    %w = arith.extsi %q : i8 to i32
    %term = arith.muli %x, %w : i32
    %sum = arith.addi %total, %term : i32
    linalg.yield %sum : i32
  } -> tensor<64x16xi32>
  return %y : tensor<64x16xi32>
}

// Nine terms fill no words, but their sum is exact in `f32`.
// CHECK-LABEL: @odd
// CHECK: %[[FLOATS:.*]] = memref.alloc() {{.*}} : memref<198xf32>
// CHECK: einrt.call @widen_image{{.*}}(%arg0, %[[FLOATS]])
func.func @odd(%a: tensor<66x3xi8>, %b: tensor<3x3x16xi8>, %start: tensor<64x16xi32>) -> tensor<64x16xi32> {
  %y = linalg.generic #convolution ins(%a, %b : tensor<66x3xi8>, tensor<3x3x16xi8>) outs(%start : tensor<64x16xi32>) {
  ^bb0(%p: i8, %q: i8, %total: i32):
    %x = arith.extui %p : i8 to i32
    %w = arith.extsi %q : i8 to i32
    %term = arith.muli %x, %w : i32
    %sum = arith.addi %total, %term : i32
    linalg.yield %sum : i32
  } -> tensor<64x16xi32>
  return %y : tensor<64x16xi32>
}

// CHECK-LABEL: @too_long_for_floats
// CHECK-NOT: call @widen_image
func.func @too_long_for_floats(%a: tensor<66x87xi8>, %b: tensor<3x87x16xi8>, %start: tensor<64x16xi32>) -> tensor<64x16xi32> {
  %y = linalg.generic #convolution ins(%a, %b : tensor<66x87xi8>, tensor<3x87x16xi8>) outs(%start : tensor<64x16xi32>) {
  ^bb0(%p: i8, %q: i8, %total: i32):
    %x = arith.extui %p : i8 to i32
    %w = arith.extsi %q : i8 to i32
    %term = arith.muli %x, %w : i32
    %sum = arith.addi %total, %term : i32
    linalg.yield %sum : i32
  } -> tensor<64x16xi32>
  return %y : tensor<64x16xi32>
}

// CHECK-LABEL: @few_results
// CHECK-NOT: call @widen_image
func.func @few_results(%a: tensor<66x8xi8>, %b: tensor<3x8x2xi8>, %start: tensor<64x2xi32>) -> tensor<64x2xi32> {
  %y = linalg.generic #convolution ins(%a, %b : tensor<66x8xi8>, tensor<3x8x2xi8>) outs(%start : tensor<64x2xi32>) {
  ^bb0(%p: i8, %q: i8, %total: i32):
    %x = arith.extui %p : i8 to i32
    %w = arith.extsi %q : i8 to i32
    %term = arith.muli %x, %w : i32
    %sum = arith.addi %total, %term : i32
    linalg.yield %sum : i32
  } -> tensor<64x2xi32>
  return %y : tensor<64x2xi32>
}
