// RUN: my-opt %s --ein-round-factors | FileCheck %s
// RUN: my-opt %s --ein-round-factors=stores-narrow=false | FileCheck %s --check-prefix=WIDE
// RUN: my-opt %s --ein-optimize | FileCheck %s --check-prefix=EXACT
// RUN: my-opt %s --ein-optimize=precision=bf16 | FileCheck %s --check-prefix=ROUNDED
// RUN: not my-opt %s --ein-optimize=precision=f16 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// EXACT-NOT: arith.truncf
// ROUNDED: arith.truncf
// UNKNOWN: Cannot find option named 'f16'

// A weight is rounded once, before its views, and is stored narrow on any CPU.
// CHECK-LABEL: @weight
// CHECK: %[[X:.*]] = arith.truncf %arg0
// CHECK: %[[W:.*]] = arith.truncf %cst {ein.prepare}
// CHECK: %[[T:.*]] = ein.transpose %[[W]]
// CHECK: %[[LHS:.*]] = arith.extf %[[X]]
// CHECK: %[[RHS:.*]] = arith.extf %[[T]]
// CHECK: ein.einsum "ik,kj->ij" %[[LHS]], %[[RHS]]
// WIDE-LABEL: @weight
// WIDE-NEXT: arith.truncf %arg0
// WIDE-NEXT: arith.extf
// WIDE: ein.transpose {{.*}}bf16>
func.func @weight(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %w = arith.constant dense<[[1.1, 2.2], [3.3, 4.4]]> : tensor<2x2xf32>
  %t = ein.transpose %w axes [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = ein.einsum "ik,kj->ij" %x, %t : (tensor<4x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @convolution
// CHECK: %[[X:.*]] = arith.truncf %arg0
// CHECK: %[[PADDED:.*]] = tensor.pad %[[X]]
// CHECK: %[[LHS:.*]] = arith.extf %[[PADDED]]
// CHECK: linalg.generic {{.*}} ins(%[[LHS]], {{.*}} outs(%arg2
func.func @convolution(%x: tensor<8xf32>, %w: tensor<3xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<8xf32> to tensor<10xf32>
  %r = linalg.conv_1d ins(%p, %w : tensor<10xf32>, tensor<3xf32>) outs(%y : tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @inserted
// CHECK: %[[X:.*]] = arith.truncf %arg0
// CHECK: %[[ZEROS:.*]] = linalg.fill {{.*}} -> tensor<10xbf16>
// CHECK: tensor.insert_slice %[[X]] into %[[ZEROS]]
func.func @inserted(%x: tensor<8xf32>) -> tensor<f32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<10xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<10xf32>) -> tensor<10xf32>
  %p = tensor.insert_slice %x into %zeros[1] [8] [1] : tensor<8xf32> into tensor<10xf32>
  %r = ein.einsum "k,k->" %p, %p : (tensor<10xf32>, tensor<10xf32>) -> tensor<f32>
  return %r : tensor<f32>
}

// Only a large slice has its whole source rounded.
// CHECK-LABEL: @slices
// CHECK-DAG: arith.truncf %arg0
// CHECK-DAG: tensor.extract_slice %arg1
func.func @slices(%a: tensor<8xf32>, %b: tensor<99xf32>) -> tensor<f32> {
  %x = tensor.extract_slice %a[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %y = tensor.extract_slice %b[0] [4] [1] : tensor<99xf32> to tensor<4xf32>
  %r = ein.einsum "k,k->" %x, %y : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @buffers
// CHECK: linalg.generic
// CHECK-COUNT-2: arith.truncf {{.*}} : f32 to bf16
func.func @buffers(%a: memref<8xf32>, %b: memref<8xf32>, %y: memref<f32>) {
  linalg.dot ins(%a, %b : memref<8xf32>, memref<8xf32>) outs(%y : memref<f32>)
  return
}

// CHECK-LABEL: @one_term
// CHECK-NOT: arith.truncf
func.func @one_term(%a: tensor<8x1xf32>, %b: tensor<1x8xf32>) -> tensor<8x8xf32> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<8x1xf32>, tensor<1x8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// A factor that holds `bf16` needs no rounding. The other einsums are no sums
// of products of `f32`.
// CHECK-LABEL: @unchanged
// CHECK-NOT: arith.truncf
func.func @unchanged(%h: tensor<8xbf16>, %a: tensor<8xf32>, %d: tensor<8xf64>)
    -> (tensor<f32>, tensor<f32>, tensor<8x8xf32>, tensor<f64>) {
  %x = arith.extf %h : tensor<8xbf16> to tensor<8xf32>
  %0 = ein.einsum "k,k->" %x, %x : (tensor<8xf32>, tensor<8xf32>) -> tensor<f32>
  %1 = ein.einsum "k->" %a : (tensor<8xf32>) -> tensor<f32>
  %2 = ein.einsum "i,j->ij" %a, %a : (tensor<8xf32>, tensor<8xf32>) -> tensor<8x8xf32>
  %3 = ein.einsum "k,k->" %d, %d : (tensor<8xf64>, tensor<8xf64>) -> tensor<f64>
  return %0, %1, %2, %3 : tensor<f32>, tensor<f32>, tensor<8x8xf32>, tensor<f64>
}
