#loc2 = loc("layer.mlir":1:17)
#loc3 = loc("layer.mlir":1:40)
#loc4 = loc("layer.mlir":1:63)
#loc5 = loc("layer.mlir":1:85)
module {
  func.func @main(%arg0: tensor<40x16xf32> loc("layer.mlir":1:17), %arg1: tensor<32x24xf32> loc("layer.mlir":1:40), %arg2: tensor<12x16xi8> loc("layer.mlir":1:63), %arg3: tensor<16x16xi8> loc("layer.mlir":1:85)) -> (tensor<40x24xf32>, tensor<12x16xi32>, tensor<12x16xi32>) {
    %cst = arith.constant dense<"0x000080BF00000040000000C000000000000000C00000803F0000803F0000803F0000803F000080BF000000C00000803F000000C00000803F0000803F00000040000000C00000803F00000000000080BF00000040000000C000000000000000C0000000C0000000C000000040000000C00000803F000080BF0000803F000000C000000040000080BF0000803F0000803F00000040000080BF00000000000080BF000080BF0000803F00000000000000C00000803F00000040000000C0000080BF00000000000000C000000000000000400000803F00000040000080BF0000000000000000000000400000803F000000400000803F00000040000000C00000803F000080BF0000803F0000803F000080BF000000000000004000000000000000C00000803F00000040000000C0000080BF000000400000803F000000000000803F000000C00000803F000000C0000000000000004000000040000000400000803F000080BF000080BF00000040000080BF000000C0000080BF0000004000000040000080BF0000803F000000400000000000000040000000000000803F000000000000004000000040000000C00000803F00000040000080BF0000004000000040000080BF0000803F000000C00000803F000000000000004000000040000080BF000000400000803F0000803F000000000000803F00000000000000C000000040000000400000004000000040000000000000803F00000040000000C0000080BF000080BF0000004000000040000080BF000000C00000004000000000000000C0000000C0000000C0000000C00000803F000000C000000000000080BF00000000000000C000000040000080BF0000000000000000000000C0000080BF000080BF0000000000000040000080BF00000000000000000000803F000000000000803F0000803F000000C0000000C0000000000000803F000000000000803F000080BF00000000000000C00000000000000040000080BF000000400000803F000000C0000080BF000000C00000803F000080BF000000C0000080BF0000803F000000400000803F00000040000080BF000000400000803F000080BF00000040000000C00000803F00000040000000000000803F000000C000000000000080BF000080BF000000C000000000000000C0000000C00000000000000000000080BF0000803F0000004000000000000080BF000000C000000040000000C000000040000080BF000000400000803F000080BF0000004000000040000000C00000803F000080BF00000000000000C0000080BF000000400000803F00000040000080BF0000803F000000C00000803F00000000000000400000803F000000C000000000000000400000803F00000000000000C0000080BF000080BF0000000000000040000080BF000000000000803F000080BF00000000000000C00000803F0000004000000000000000400000803F00000040000080BF000000C0000000C0000000C0000080BF000080BF000080BF00000040000080BF0000000000000000000000400000004000000000000000000000000000000000000000C000000000000080BF000000400000803F000080BF0000004000000040000000C000000000000000C00000803F000000C00000803F000080BF000080BF00000000000000C000000040000000400000803F000000C00000004000000040000080BF00000040000000C00000000000000000000000000000004000000040000000C00000803F00000000000000C0000000C000000000000000C000000040000000C0000000C00000803F000000C0000000C0000080BF000080BF000000400000803F000080BF000000C00000803F000080BF000080BF000080BF000000C00000803F0000803F000000400000000000000040000000000000803F00000000000000C0000080BF00000000000000C0000000C0000000C00000000000000040000000000000803F0000803F000000000000803F000000C0000000C000000000000000400000803F000000C000000000000080BF00000040000000400000803F0000000000000000000080BF00000040000080BF00000000000080BF000080BF00000000000000C000000000000000C00000803F000000C00000004000000000000080BF0000803F00000000000000C000000000000080BF000000000000004000000000000080BF00000000000000C000000040000000400000004000000040000000C0000080BF000080BF000000C0000080BF0000803F000000C00000000000000040000000C0000000C0000000C0000000C000000000000000000000803F0000803F000080BF000000C00000004000000000000000C000000040000080BF000080BF000080BF000080BF0000000000000000000000C0000000400000004000000000000080BF000080BF000080BF00000040000000C0000000000000004000000040000080BF000080BF000000000000803F00000040000080BF000000C0000080BF00000000000000C00000803F0000803F0000004000000000000000400000803F000000400000803F000000C00000803F00000000000080BF000000000000803F000000C00000803F00000040000000C0000000C00000000000000040000080BF00000040000080BF000080BF00000000000000000000803F000000400000803F000080BF00000040000000C0000080BF0000803F000000C0000080BF0000004000000000000000400000803F000080BF000080BF000000000000803F0000803F000080BF0000803F00000000000000400000004000000000000080BF000000C0000000C00000004000000000"> : tensor<16x32xf32> loc(#loc6)
    %0 = ein.einsum "ik,kj->ij" %arg0, %cst : (tensor<40x16xf32>, tensor<16x32xf32>) -> tensor<40x32xf32> loc(#loc7)
    %1 = arith.addf %0, %0 : tensor<40x32xf32> loc(#loc8)
    %2 = math.absf %1 : tensor<40x32xf32> loc(#loc9)
    %3 = arith.mulf %1, %2 : tensor<40x32xf32> loc(#loc10)
    %4 = ein.einsum "ik,kj->ij" %3, %arg1 : (tensor<40x32xf32>, tensor<32x24xf32>) -> tensor<40x24xf32> loc(#loc11)
    %5 = arith.extsi %arg2 : tensor<12x16xi8> to tensor<12x16xi32> loc(#loc12)
    %6 = arith.extui %arg3 : tensor<16x16xi8> to tensor<16x16xi32> loc(#loc13)
    %7 = arith.extsi %arg3 : tensor<16x16xi8> to tensor<16x16xi32> loc(#loc14)
    %8 = ein.einsum "ik,kj->ij" %5, %6 : (tensor<12x16xi32>, tensor<16x16xi32>) -> tensor<12x16xi32> loc(#loc15)
    %9 = ein.einsum "ik,kj->ij" %5, %7 : (tensor<12x16xi32>, tensor<16x16xi32>) -> tensor<12x16xi32> loc(#loc16)
    return %4, %8, %9 : tensor<40x24xf32>, tensor<12x16xi32>, tensor<12x16xi32> loc(#loc17)
  } loc(#loc1)

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00117         5356  step 1 of 2, matrix product; loops d0=40 d1=16 k2=16 d3=2; 8 lanes along d1; tile 2x5 along d3,d0; has an epilogue / step 2 of 2, matrix product; loops d0=40 d1=24 k2=32; 8 lanes along d1; tile 4x3 along d0,d1
//      0.00127         5813  step 1 of 2, matrix product; loops d0=40 d1=16 k2=16 d3=2; 8 lanes along d1; tile 5x2 along d0,d1; has an epilogue / step 2 of 2, matrix product; loops d0=40/24 d1=24 k2=32; 8 lanes along d1; tile 6x2 along d0,d1
//      0.00116         5356  step 1 of 2, matrix product; loops d0=40 d1=16 k2=16 d3=2; 8 lanes along d1; tile 2x5 along d3,d0; has an epilogue / step 2 of 2, matrix product; loops d0=40 d1=24 k2=32; 8 lanes along d1; tile 4x3 along d0,d1
//      0.00121         6017  step 1 of 2, matrix product; loops d0=40 d1=16 k2=16 d3=2/1; 8 lanes along d1; tile 4x3 along d0,d1; packs rhs; has an epilogue / step 2 of 2, matrix product; loops d0=40 d1=24 k2=32; 8 lanes along d1; tile 4x3 along d0,d1; packs rhs
einrt.kernel @tuned.packed_product(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>, %arg3: memref<*xf32>) {
  %0 = einrt.temporary : memref<*xf32>
  einrt.nest () -> (40, 16, 16, 2) shared [0] {
    %1 = einrt.read %arg0 at (d0, d1, d2, d3) -> (d0 * 16 + d2) : f32
    %2 = einrt.read constant %arg1 at (d0, d1, d2, d3) -> (d1 + d2 * 16 + d3 * 256) : f32
    %3 = einrt.sum "add" identity(0.000000e+00 : f32) over [2] of %1, %2 : f32
    %4 = arith.addf %3, %3 : f32
    %5 = arith.addf %3, %3 : f32
    %6 = math.absf %5 : f32
    %7 = arith.mulf %4, %6 : f32
    einrt.write %7 to %0 at (d0, d1, d2, d3) -> (d0 * 32 + d1 + d3 * 16) : f32
  }
  einrt.nest () -> (40, 24, 32) shared [0] {
    %1 = einrt.read %0 at (d0, d1, d2) -> (d0 * 32 + d2) : f32
    %2 = einrt.read %arg2 at (d0, d1, d2) -> (d1 + d2 * 24) : f32
    %3 = einrt.sum "add" identity(0.000000e+00 : f32) over [2] of %1, %2 : f32
    einrt.write %3 to %arg3 at (d0, d1, d2) -> (d0 * 24 + d1) : f32
  }
} plan #einrt.plan<chain {
  min_indices = 24,
  steps = [
    #einrt.plan<product {
      blocks = [40, 16, 16, 2],
      column_factor = 1,
      order = [0, 2, 3, 1],
      tasks = {bounds = [0, 16, 0, 2], grains = [5, 8, 1, 2], order = [3, 1, 0]},
      tile = {
        column_loop = 0,
        columns = 5,
        lanes = {loop = 1, step = 8},
        order = [0, 3, 1, 2],
        row_loop = 3,
        rows = 2,
        unroll = 3
      }
    }>,
    #einrt.plan<product {
      blocks = [40, 24, 32],
      column_factor = 1,
      order = [0, 1, 2],
      tasks = {bounds = [0, 24, 0], grains = [4, 24, 1], order = [1, 0]},
      tile = {
        column_loop = 1,
        columns = 3,
        lanes = {loop = 1, step = 8},
        order = [0, 1, 2],
        row_loop = 0,
        rows = 4,
        unroll = 2
      }
    }>
  ],
  task_bytes = 131072
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00009          172  matrix product; loops d0=12 d1=16 k2=4; 8 lanes along d1; tile 12x1 along d0,none
//      0.00009          194  matrix product; loops d0=12 d1=16 k2=4; 8 lanes along d1; tile 6x2 along d0,d1
//      0.00009          172  matrix product; loops d0=12 d1=16 k2=4; 8 lanes along d1; tile 12x1 along d0,none
//      0.00009          229  matrix product; loops d0=12 d1=16 k2=4; 8 lanes along d1; tile 12x1 along d0,none; packs lhs
einrt.kernel @tuned.byte_product(%arg0: memref<*xi32>, %arg1: memref<*xi8>, %arg2: memref<*xi32>) {
  einrt.nest () -> (12, 16, 4) {
    %0 = einrt.read %arg0 at (d0, d1, d2) -> (d0 * 4 + d2) : i32
    %1 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 64) : i8
    %2 = arith.extui %1 : i8 to i32
    %c0_i32 = arith.constant 0 : i32
    %3 = arith.shli %2, %c0_i32 : i32
    %4 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 64 + 16) : i8
    %5 = arith.extui %4 : i8 to i32
    %c8_i32 = arith.constant 8 : i32
    %6 = arith.shli %5, %c8_i32 : i32
    %7 = arith.ori %3, %6 : i32
    %8 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 64 + 32) : i8
    %9 = arith.extui %8 : i8 to i32
    %c16_i32 = arith.constant 16 : i32
    %10 = arith.shli %9, %c16_i32 : i32
    %11 = arith.ori %7, %10 : i32
    %12 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 64 + 48) : i8
    %13 = arith.extui %12 : i8 to i32
    %c24_i32 = arith.constant 24 : i32
    %14 = arith.shli %13, %c24_i32 : i32
    %15 = arith.ori %11, %14 : i32
    %16 = einrt.sum "add" identity(0 : i32) over [2] of %0, %15 {signed_bytes = array<i1: true, false>} : i32
    einrt.write %16 to %arg2 at (d0, d1, d2) -> (d0 * 16 + d1) : i32
  }
} plan #einrt.plan<product {
  blocks = [12, 16, 8],
  column_factor = 1,
  order = [0, 1, 2],
  tasks = {bounds = [0, 16, 0], grains = [12, 8, 1], order = [1, 0]},
  tile = {
    lanes = {loop = 1, step = 8},
    order = [0, 1, 2],
    row_loop = 0,
    rows = 12,
    unroll = 2
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
//      0.00011          172  matrix product; loops d0=12 d1=16 k2=4; 8 lanes along d1; tile 12x1 along d0,none
// *    0.00009          194  matrix product; loops d0=12 d1=16 k2=4; 8 lanes along d1; tile 6x2 along d0,d1
//      0.00011          172  matrix product; loops d0=12 d1=16 k2=4; 8 lanes along d1; tile 12x1 along d0,none
//      0.00011          229  matrix product; loops d0=12 d1=16 k2=4; 8 lanes along d1; tile 12x1 along d0,none; packs lhs
einrt.kernel @tuned.byte_product_0(%arg0: memref<*xi32>, %arg1: memref<*xi8>, %arg2: memref<*xi32>) {
  einrt.nest () -> (12, 16, 4) {
    %0 = einrt.read %arg0 at (d0, d1, d2) -> (d0 * 4 + d2) : i32
    %1 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 64) : i8
    %2 = arith.extui %1 : i8 to i32
    %c0_i32 = arith.constant 0 : i32
    %3 = arith.shli %2, %c0_i32 : i32
    %4 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 64 + 16) : i8
    %5 = arith.extui %4 : i8 to i32
    %c8_i32 = arith.constant 8 : i32
    %6 = arith.shli %5, %c8_i32 : i32
    %7 = arith.ori %3, %6 : i32
    %8 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 64 + 32) : i8
    %9 = arith.extui %8 : i8 to i32
    %c16_i32 = arith.constant 16 : i32
    %10 = arith.shli %9, %c16_i32 : i32
    %11 = arith.ori %7, %10 : i32
    %12 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 64 + 48) : i8
    %13 = arith.extui %12 : i8 to i32
    %c24_i32 = arith.constant 24 : i32
    %14 = arith.shli %13, %c24_i32 : i32
    %15 = arith.ori %11, %14 : i32
    %16 = einrt.sum "add" identity(0 : i32) over [2] of %0, %15 {signed_bytes = array<i1: true, true>} : i32
    einrt.write %16 to %arg2 at (d0, d1, d2) -> (d0 * 16 + d1) : i32
  }
} plan #einrt.plan<product {
  blocks = [12, 16, 8],
  column_factor = 1,
  order = [0, 1, 2],
  tasks = {bounds = [0, 16, 0], grains = [6, 16, 1], order = [1, 0]},
  tile = {
    column_loop = 1,
    columns = 2,
    lanes = {loop = 1, step = 8},
    order = [0, 1, 2],
    row_loop = 0,
    rows = 6,
    unroll = 2
  }
}>
} loc(#loc)
#loc = loc("layer.mlir":0:0)
#loc1 = loc("layer.mlir":1:1)
#loc6 = loc("layer.mlir":2:8)
#loc7 = loc("layer.mlir":3:8)
#loc8 = loc("layer.mlir":4:8)
#loc9 = loc("layer.mlir":5:8)
#loc10 = loc("layer.mlir":6:8)
#loc11 = loc("layer.mlir":7:8)
#loc12 = loc("layer.mlir":8:9)
#loc13 = loc("layer.mlir":9:9)
#loc14 = loc("layer.mlir":10:9)
#loc15 = loc("layer.mlir":11:8)
#loc16 = loc("layer.mlir":12:8)
#loc17 = loc("layer.mlir":13:3)
