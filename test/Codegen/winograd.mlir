// RUN: my-opt %s --ein-winograd=cpu=x86-64-v3 | FileCheck %s
// RUN: my-opt %s --ein-winograd=tile=2 | FileCheck %s --check-prefix=FORCED
// RUN: not my-opt %s --ein-winograd=tile=3 2>&1 | FileCheck %s --check-prefix=INVALID
// INVALID: error: a tile has a side of 2 or 4, not 3

// CHECK-LABEL: func @large_tiles
// CHECK: linalg.generic {{.*}} outs({{.*}} : tensor<1x14x14x6x6x64xf32>)
// CHECK: ein.einsum "nhwajc,bj->nhwbac"
// CHECK: %[[FILTER:.*]] = ein.einsum "aibj,ijck->back" {{.*}} {ein.prepare}
// CHECK: ein.einsum "nhwbac,back->nhwbak" %{{.*}}, %[[FILTER]]
// CHECK: ein.einsum "nhwbak,qb->nhwqak"
// CHECK: %[[TILES:.*]] = ein.einsum "nhwqak,pa->nhpwqk"
// CHECK: arith.maximumf
// CHECK: ein.einsum "nhwc,c,nhwc->nhw"
// CHECK: scf.if
// CHECK-NEXT: scf.yield %[[TILES]]
// CHECK: linalg.generic {{.*}} {einrt.minor}
// CHECK: arith.addf %arg1
func.func @large_tiles(%x: tensor<1x58x58x64xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x64x64xf32>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x58x58x64xf32>, tensor<3x3x64x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// Large filters would take longer to read than large tiles save. The image is
// padded to whole tiles, and the result is cropped.
// CHECK-LABEL: func @small_tiles
// CHECK: tensor.insert_slice {{.*}} into tensor<1x10x10x512xf32>
// CHECK: ein.einsum "banhwc,back->banhwk" {{.*}} -> tensor<4x4x1x4x4x512xf32>
// CHECK: tensor.extract_slice {{.*}} tensor<1x8x8x512xf32> to tensor<1x7x7x512xf32>
func.func @small_tiles(%x: tensor<1x512x9x9xf32>, %y: tensor<1x512x7x7xf32>) -> tensor<1x512x7x7xf32> {
  %w = arith.constant dense<0.5> : tensor<512x512x3x3xf32>
  %z = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x512x9x9xf32>, tensor<512x512x3x3xf32>)
      outs(%y : tensor<1x512x7x7xf32>) -> tensor<1x512x7x7xf32>
  return %z : tensor<1x512x7x7xf32>
}

// FORCED-LABEL: func @few_channels
// FORCED: ein.einsum "nhwqak,pa->nhpwqk" {{.*}} -> tensor<1x28x2x28x2x64xf32>
// FORCED-LABEL: func @filter_is_no_constant
// FORCED-NOT: ein.einsum
// CHECK-LABEL: func @few_channels
// CHECK-NOT: ein.einsum
func.func @few_channels(%x: tensor<1x58x58x3xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x3x64xf32>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x58x58x3xf32>, tensor<3x3x3x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// CHECK-LABEL: func @filter_is_no_constant
// CHECK-NOT: ein.einsum
func.func @filter_is_no_constant(%x: tensor<1x58x58x64xf32>, %y: tensor<1x56x56x64xf32>, %w: tensor<3x3x64x64xf32>) -> tensor<1x56x56x64xf32> {
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x58x58x64xf32>, tensor<3x3x64x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// CHECK-LABEL: func @stride
// CHECK-NOT: ein.einsum
func.func @stride(%x: tensor<1x113x113x64xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x64x64xf32>
  %z = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<1x113x113x64xf32>, tensor<3x3x64x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// CHECK-LABEL: func @dilation
// CHECK-NOT: ein.einsum
func.func @dilation(%x: tensor<1x60x60x64xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x64x64xf32>
  %z = linalg.conv_2d_nhwc_hwcf {dilations = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<1x60x60x64xf32>, tensor<3x3x64x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// CHECK-LABEL: func @five_taps
// CHECK-NOT: ein.einsum
func.func @five_taps(%x: tensor<1x60x58x64xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<5x3x64x64xf32>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x60x58x64xf32>, tensor<5x3x64x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// CHECK-LABEL: func @unread_pixels
// CHECK-NOT: ein.einsum
func.func @unread_pixels(%x: tensor<1x60x58x64xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x64x64xf32>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x60x58x64xf32>, tensor<3x3x64x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// CHECK-LABEL: func @groups
// CHECK-NOT: ein.einsum
func.func @groups(%x: tensor<1x58x58x2x64xf32>, %y: tensor<1x56x56x2x64xf32>) -> tensor<1x56x56x2x64xf32> {
  %w = arith.constant dense<0.5> : tensor<2x64x3x3x64xf32>
  %z = linalg.conv_2d_nhwgc_gfhwc ins(%x, %w : tensor<1x58x58x2x64xf32>, tensor<2x64x3x3x64xf32>)
      outs(%y : tensor<1x56x56x2x64xf32>) -> tensor<1x56x56x2x64xf32>
  return %z : tensor<1x56x56x2x64xf32>
}

// CHECK-LABEL: func @depthwise
// CHECK-NOT: ein.einsum
func.func @depthwise(%x: tensor<1x58x58x64xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x64xf32>
  %z = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %w : tensor<1x58x58x64xf32>, tensor<3x3x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// CHECK-LABEL: func @doubles
// CHECK-NOT: ein.einsum
func.func @doubles(%x: tensor<1x58x58x64xf64>, %y: tensor<1x56x56x64xf64>) -> tensor<1x56x56x64xf64> {
  %w = arith.constant dense<0.5> : tensor<3x3x64x64xf64>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x58x58x64xf64>, tensor<3x3x64x64xf64>)
      outs(%y : tensor<1x56x56x64xf64>) -> tensor<1x56x56x64xf64>
  return %z : tensor<1x56x56x64xf64>
}
