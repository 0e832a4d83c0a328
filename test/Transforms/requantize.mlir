// RUN: my-opt %s --ein-fuse-quantization | FileCheck %s
// RUN: my-opt %s --ein-fuse-quantization=reassociate=false | FileCheck %s --check-prefix=ORDERED

// CHECK-LABEL: @pool
// CHECK-NOT: f32
// CHECK: arith.maxui
// CHECK-NOT: f32
func.func @pool(%a: tensor<8xi8>) -> tensor<4xi8> {
  %scale = arith.constant dense<0.75> : tensor<8xf32>
  %0 = arith.uitofp %a : tensor<8xi8> to tensor<8xf32>
  %x = arith.mulf %0, %scale : tensor<8xf32>
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %pairs = ein.reshape %x to [4, 2] : (tensor<8xf32>) -> tensor<4x2xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%pairs : tensor<4x2xf32>) outs(%lowest : tensor<4xf32>) {
  ^bb0(%element: f32, %largest: f32):
    %larger = arith.maximumf %largest, %element : f32
    linalg.yield %larger : f32
  } -> tensor<4xf32>
  %new = arith.constant dense<0.75> : tensor<4xf32>
  %least = arith.constant dense<0.0> : tensor<4xf32>
  %most = arith.constant dense<255.0> : tensor<4xf32>
  %quotient = arith.divf %y, %new : tensor<4xf32>
  %rounded = math.roundeven %quotient : tensor<4xf32>
  %above = arith.maxnumf %rounded, %least : tensor<4xf32>
  %within = arith.minnumf %above, %most : tensor<4xf32>
  %wide = arith.fptosi %within : tensor<4xf32> to tensor<4xi32>
  %bytes = arith.trunci %wide : tensor<4xi32> to tensor<4xi8>
  return %bytes : tensor<4xi8>
}

// The number 3 is the byte 4.
// CHECK-LABEL: @padding
// CHECK: %[[FOUR:.*]] = arith.constant 4 : i8
// CHECK: %[[FILLED:.*]] = linalg.fill ins(%[[FOUR]] : i8)
// CHECK: %[[PADDED:.*]] = tensor.insert_slice %arg0 into %[[FILLED]]
// CHECK: return %[[PADDED]]
func.func @padding(%a: tensor<8xi8>) -> tensor<9xi8> {
  %scale = arith.constant dense<0.75> : tensor<8xf32>
  %0 = arith.uitofp %a : tensor<8xi8> to tensor<8xf32>
  %x = arith.mulf %0, %scale : tensor<8xf32>
  %margins = arith.constant dense<3.0> : tensor<9xf32>
  %y = tensor.insert_slice %x into %margins[1] [8] [1] : tensor<8xf32> into tensor<9xf32>
  %new = arith.constant dense<0.75> : tensor<9xf32>
  %least = arith.constant dense<0.0> : tensor<9xf32>
  %most = arith.constant dense<255.0> : tensor<9xf32>
  %quotient = arith.divf %y, %new : tensor<9xf32>
  %rounded = math.roundeven %quotient : tensor<9xf32>
  %above = arith.maxnumf %rounded, %least : tensor<9xf32>
  %within = arith.minnumf %above, %most : tensor<9xf32>
  %wide = arith.fptosi %within : tensor<9xf32> to tensor<9xi32>
  %bytes = arith.trunci %wide : tensor<9xi32> to tensor<9xi8>
  return %bytes : tensor<9xi8>
}

// CHECK-LABEL: @concatenation
// CHECK: arith.divf %arg1
// CHECK: %[[PART:.*]] = arith.trunci
// CHECK: tensor.concat dim(0) %arg0, %[[PART]]
func.func @concatenation(%a: tensor<8xi8>, %b: tensor<2xf32>) -> tensor<10xi8> {
  %scale = arith.constant dense<0.75> : tensor<8xf32>
  %0 = arith.uitofp %a : tensor<8xi8> to tensor<8xf32>
  %x = arith.mulf %0, %scale : tensor<8xf32>
  %y = tensor.concat dim(0) %x, %b : (tensor<8xf32>, tensor<2xf32>) -> tensor<10xf32>
  %new = arith.constant dense<0.75> : tensor<10xf32>
  %least = arith.constant dense<0.0> : tensor<10xf32>
  %most = arith.constant dense<255.0> : tensor<10xf32>
  %quotient = arith.divf %y, %new : tensor<10xf32>
  %rounded = math.roundeven %quotient : tensor<10xf32>
  %above = arith.maxnumf %rounded, %least : tensor<10xf32>
  %within = arith.minnumf %above, %most : tensor<10xf32>
  %wide = arith.fptosi %within : tensor<10xf32> to tensor<10xi32>
  %bytes = arith.trunci %wide : tensor<10xi32> to tensor<10xi8>
  return %bytes : tensor<10xi8>
}

// CHECK-LABEL: @sum_with_bias
// CHECK: %[[INTEGERS:.*]] = arith.uitofp
// CHECK: %[[TERM:.*]] = arith.mulf %[[INTEGERS]], %{{.*}} fastmath<contract>
// CHECK: arith.divf %arg1, %{{.*}} : tensor<1xf32>
// CHECK: %[[SUM:.*]] = arith.addf %[[TERM]], %{{.*}} fastmath<contract>
// CHECK: math.roundeven %[[SUM]]
// ORDERED-LABEL: @sum_with_bias
// ORDERED: %[[QUOTIENT:.*]] = arith.divf
// ORDERED: math.roundeven %[[QUOTIENT]]
func.func @sum_with_bias(%a: tensor<8xi8>, %b: tensor<1xf32>) -> tensor<8xi8> {
  %scale = arith.constant dense<0.75> : tensor<8xf32>
  %0 = arith.uitofp %a : tensor<8xi8> to tensor<8xf32>
  %x = arith.mulf %0, %scale : tensor<8xf32>
  %bias = ein.broadcast %b to [8] : (tensor<1xf32>) -> tensor<8xf32>
  %y = arith.addf %x, %bias : tensor<8xf32>
  %new = arith.constant dense<0.3> : tensor<8xf32>
  %least = arith.constant dense<0.0> : tensor<8xf32>
  %most = arith.constant dense<255.0> : tensor<8xf32>
  %quotient = arith.divf %y, %new : tensor<8xf32>
  %rounded = math.roundeven %quotient : tensor<8xf32>
  %above = arith.maxnumf %rounded, %least : tensor<8xf32>
  %within = arith.minnumf %above, %most : tensor<8xf32>
  %wide = arith.fptosi %within : tensor<8xf32> to tensor<8xi32>
  %bytes = arith.trunci %wide : tensor<8xi32> to tensor<8xi8>
  return %bytes : tensor<8xi8>
}

// Quantizing before the pool would take longer than after it.
// CHECK-LABEL: @pool_with_another_scale
// CHECK: arith.maximumf
func.func @pool_with_another_scale(%a: tensor<8xi8>) -> tensor<4xi8> {
  %scale = arith.constant dense<0.75> : tensor<8xf32>
  %0 = arith.uitofp %a : tensor<8xi8> to tensor<8xf32>
  %x = arith.mulf %0, %scale : tensor<8xf32>
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %pairs = ein.reshape %x to [4, 2] : (tensor<8xf32>) -> tensor<4x2xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%pairs : tensor<4x2xf32>) outs(%lowest : tensor<4xf32>) {
  ^bb0(%element: f32, %largest: f32):
    %larger = arith.maximumf %largest, %element : f32
    linalg.yield %larger : f32
  } -> tensor<4xf32>
  %new = arith.constant dense<0.3> : tensor<4xf32>
  %least = arith.constant dense<0.0> : tensor<4xf32>
  %most = arith.constant dense<255.0> : tensor<4xf32>
  %quotient = arith.divf %y, %new : tensor<4xf32>
  %rounded = math.roundeven %quotient : tensor<4xf32>
  %above = arith.maxnumf %rounded, %least : tensor<4xf32>
  %within = arith.minnumf %above, %most : tensor<4xf32>
  %wide = arith.fptosi %within : tensor<4xf32> to tensor<4xi32>
  %bytes = arith.trunci %wide : tensor<4xi32> to tensor<4xi8>
  return %bytes : tensor<4xi8>
}

// CHECK-LABEL: @sum_with_floats
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK: arith.divf %[[SUM]]
func.func @sum_with_floats(%a: tensor<8xi8>, %b: tensor<8xf32>) -> tensor<8xi8> {
  %scale = arith.constant dense<0.75> : tensor<8xf32>
  %0 = arith.uitofp %a : tensor<8xi8> to tensor<8xf32>
  %x = arith.mulf %0, %scale : tensor<8xf32>
  %y = arith.addf %x, %b : tensor<8xf32>
  %new = arith.constant dense<0.3> : tensor<8xf32>
  %least = arith.constant dense<0.0> : tensor<8xf32>
  %most = arith.constant dense<255.0> : tensor<8xf32>
  %quotient = arith.divf %y, %new : tensor<8xf32>
  %rounded = math.roundeven %quotient : tensor<8xf32>
  %above = arith.maxnumf %rounded, %least : tensor<8xf32>
  %within = arith.minnumf %above, %most : tensor<8xf32>
  %wide = arith.fptosi %within : tensor<8xf32> to tensor<8xi32>
  %bytes = arith.trunci %wide : tensor<8xi32> to tensor<8xi8>
  return %bytes : tensor<8xi8>
}
