// RUN: my-opt %s --ein-choose-layouts | FileCheck %s

// Only the argument and the result are transposed.
// CHECK-LABEL: func @network
// CHECK: %[[X:.*]] = ein.transpose %arg0 axes [0, 2, 3, 1]
// CHECK: tensor.insert_slice %[[X]] into %{{.*}}[0, 1, 1, 0] {{.*}} into tensor<1x8x8x3xf32>
// CHECK-NOT: ein.transpose
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<1x6x6x8xf32>)
// CHECK-NOT: ein.transpose
// CHECK: math.absf %{{.*}} : tensor<1x6x6x8xf32>
// CHECK-NOT: ein.transpose
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<1x6x6x8xf32>)
// CHECK-NOT: ein.transpose
// CHECK: tensor.concat dim(3)
// CHECK-NEXT: tensor.extract_slice %{{.*}}[0, 0, 0, 4] [1, 6, 6, 8]
// CHECK-NOT: ein.transpose
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<1x3x3x8xf32>)
// CHECK: %[[Y:.*]] = ein.transpose %{{.*}} axes [0, 3, 1, 2]
// CHECK-NEXT: return %[[Y]]
func.func @network(%x: tensor<1x3x6x6xf32>, %w: tensor<8x3x3x3xf32>) -> tensor<1x8x3x3xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<1x3x6x6xf32> to tensor<1x3x8x8xf32>
  %empty = tensor.empty() : tensor<1x8x6x6xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  %a = linalg.conv_2d_nchw_fchw ins(%padded, %w : tensor<1x3x8x8xf32>, tensor<8x3x3x3xf32>)
      outs(%zeros : tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  %b = math.absf %a : tensor<1x8x6x6xf32>
  %c = linalg.add ins(%a, %b : tensor<1x8x6x6xf32>, tensor<1x8x6x6xf32>)
      outs(%empty : tensor<1x8x6x6xf32>) -> tensor<1x8x6x6xf32>
  %both = tensor.concat dim(1) %b, %c : (tensor<1x8x6x6xf32>, tensor<1x8x6x6xf32>) -> tensor<1x16x6x6xf32>
  %part = tensor.extract_slice %both[0, 4, 0, 0] [1, 8, 6, 6] [1, 1, 1, 1] : tensor<1x16x6x6xf32> to tensor<1x8x6x6xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %small = tensor.empty() : tensor<1x8x3x3xf32>
  %start = linalg.fill ins(%zero : f32) outs(%small : tensor<1x8x3x3xf32>) -> tensor<1x8x3x3xf32>
  %y = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%part, %window : tensor<1x8x6x6xf32>, tensor<2x2xf32>)
      outs(%start : tensor<1x8x3x3xf32>) -> tensor<1x8x3x3xf32>
  return %y : tensor<1x8x3x3xf32>
}

// The image already has its channels last, and the lookup of its rows follows.
// CHECK-LABEL: func @lookup
// CHECK: %[[A:.*]] = linalg.conv_2d_nhwc_hwcf
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<1x12x6x8xf32>)
// CHECK: tensor.extract %[[A]]
func.func @lookup(%x: tensor<1x8x8x3xf32>, %w: tensor<3x3x3x8xf32>, %y: tensor<1x6x6x8xf32>) -> tensor<1x8x12x6xf32> {
  %a = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x8x8x3xf32>, tensor<3x3x3x8xf32>)
      outs(%y : tensor<1x6x6x8xf32>) -> tensor<1x6x6x8xf32>
  %image = ein.transpose %a axes [0, 3, 1, 2] : (tensor<1x6x6x8xf32>) -> tensor<1x8x6x6xf32>
  %two = arith.constant 2 : index
  %empty = tensor.empty() : tensor<1x8x12x6xf32>
  %z = linalg.generic {indexing_maps = [affine_map<(n, c, h, w) -> (n, c, h, w)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%empty : tensor<1x8x12x6xf32>) {
  ^bb0(%old: f32):
    %n = linalg.index 0 : index
    %c = linalg.index 1 : index
    %h = linalg.index 2 : index
    %i = linalg.index 3 : index
    %row = arith.divui %h, %two : index
    %pixel = tensor.extract %image[%n, %c, %row, %i] : tensor<1x8x6x6xf32>
    linalg.yield %pixel : f32
  } -> tensor<1x8x12x6xf32>
  return %z : tensor<1x8x12x6xf32>
}

// A transpose of anything else leads no op.
// CHECK-LABEL: func @no_image
// CHECK: math.absf %{{.*}} : tensor<1x8x6x6xf32>
func.func @no_image(%x: tensor<1x6x6x8xf32>) -> tensor<1x8x6x6xf32> {
  %a = ein.transpose %x axes [0, 3, 1, 2] : (tensor<1x6x6x8xf32>) -> tensor<1x8x6x6xf32>
  %b = math.absf %a : tensor<1x8x6x6xf32>
  return %b : tensor<1x8x6x6xf32>
}

// CHECK-LABEL: func @few_channels
// CHECK: linalg.conv_2d_nchw_fchw
func.func @few_channels(%x: tensor<1x3x8x8xf32>, %y: tensor<1x3x6x6xf32>) -> tensor<1x3x6x6xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x3x3xf32>
  %z = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x3x8x8xf32>, tensor<3x3x3x3xf32>)
      outs(%y : tensor<1x3x6x6xf32>) -> tensor<1x3x6x6xf32>
  return %z : tensor<1x3x6x6xf32>
}

// CHECK-LABEL: func @lone_pool
// CHECK: linalg.pooling_nchw_sum
func.func @lone_pool(%x: tensor<1x16x8x8xf32>, %y: tensor<1x16x6x6xf32>) -> tensor<1x16x6x6xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3xf32>
  %z = linalg.pooling_nchw_sum ins(%x, %w : tensor<1x16x8x8xf32>, tensor<3x3xf32>)
      outs(%y : tensor<1x16x6x6xf32>) -> tensor<1x16x6x6xf32>
  return %z : tensor<1x16x6x6xf32>
}
