// REQUIRES: target-x86
// RUN: my-opt %s --split-input-file --ein-to-plans='cpu=znver3 threads=1' | FileCheck %s

#depthwise = {
  indexing_maps = [affine_map<(y, x, c, i, j) -> (y + i, x + j, c)>,
                   affine_map<(y, x, c, i, j) -> (i, j, c)>,
                   affine_map<(y, x, c, i, j) -> (y, x, c)>],
  iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]
}

// The rows of a tile are neighboring pixels, and the loop over their windows is
// unrolled. So each pixel is widened once for all three.
// CHECK-LABEL: func @depthwise
// CHECK: plan #einrt.plan<product
// CHECK: tile = {
// CHECK-NOT: columns
// CHECK: row_loop = 1,
// CHECK-NEXT: rows = 7,
// CHECK-NEXT: unroll = 4
func.func @depthwise(%a: tensor<30x30x96xi8>, %b: tensor<3x3x96xi8>) -> tensor<28x28x96xi32> {
  %zeros = arith.constant dense<0> : tensor<28x28x96xi32>
  %y = linalg.generic #depthwise ins(%a, %b : tensor<30x30x96xi8>, tensor<3x3x96xi8>) outs(%zeros : tensor<28x28x96xi32>) {
  ^bb0(%p: i8, %q: i8, %total: i32):
    %x = arith.extui %p : i8 to i32
    %w = arith.extsi %q : i8 to i32
    %term = arith.muli %x, %w : i32
    %sum = arith.addi %total, %term : i32
    linalg.yield %sum : i32
  } -> tensor<28x28x96xi32>
  return %y : tensor<28x28x96xi32>
}

// -----

// Four rows of three vectors would leave no register for a product.
// CHECK-LABEL: func @three_vectors
// CHECK: by "dot_i16_i16"
// CHECK: columns = 3,
// CHECK: rows = 3,
func.func @three_vectors(%a: tensor<120x144xi8>, %b: tensor<144x24xi8>) -> tensor<120x24xi32> {
  %x = arith.extui %a : tensor<120x144xi8> to tensor<120x144xi32>
  %w = arith.extsi %b : tensor<144x24xi8> to tensor<144x24xi32>
  %y = ein.einsum "ik,kj->ij" %x, %w : (tensor<120x144xi32>, tensor<144x24xi32>) -> tensor<120x24xi32>
  return %y : tensor<120x24xi32>
}
