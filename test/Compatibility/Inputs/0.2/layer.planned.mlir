module {
  func.func @main(%arg0: memref<16x32xf32>, %arg1: memref<40x16xf32>, %arg2: memref<32x24xf32>, %arg3: memref<12x16xi8>, %arg4: memref<16x16xi8>) -> (memref<40x24xf32>, memref<12x16xi32>, memref<12x16xi32>) {
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<40x24xf32>
    einrt.call @chain(%arg1, %arg0, %arg2, %alloc) : memref<40x16xf32>, memref<16x32xf32>, memref<32x24xf32>, memref<40x24xf32>
    %alloc_0 = memref.alloc() {alignment = 64 : i64} : memref<12x16xi32>
    %c0 = arith.constant 0 : index
    %c192 = arith.constant 192 : index
    %reinterpret_cast = memref.reinterpret_cast %arg3 to offset: [0], sizes: [%c192], strides: [1] : memref<12x16xi8> to memref<?xi8>
    %c48 = arith.constant 48 : index
    %view = memref.view %reinterpret_cast[%c0][%c48] : memref<?xi8> to memref<?xi32>
    einrt.call @byte_product(%view, %arg4, %alloc_0) : memref<?xi32>, memref<16x16xi8>, memref<12x16xi32>
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<12x16xi32>
    %c0_2 = arith.constant 0 : index
    %c192_3 = arith.constant 192 : index
    %reinterpret_cast_4 = memref.reinterpret_cast %arg3 to offset: [0], sizes: [%c192_3], strides: [1] : memref<12x16xi8> to memref<?xi8>
    %c48_5 = arith.constant 48 : index
    %view_6 = memref.view %reinterpret_cast_4[%c0_2][%c48_5] : memref<?xi8> to memref<?xi32>
    einrt.call @byte_product_0(%view_6, %arg4, %alloc_1) : memref<?xi32>, memref<16x16xi8>, memref<12x16xi32>
    return %alloc, %alloc_0, %alloc_1 : memref<40x24xf32>, memref<12x16xi32>, memref<12x16xi32>
  }
  einrt.kernel @chain(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>, %arg3: memref<*xf32>) {
    %0 = einrt.temporary : memref<*xf32>
    einrt.nest () -> (40, 32, 16) shared [0] {
      %1 = einrt.read %arg0 at (d0, d1, d2) -> (d0 * 16 + d2) : f32
      %2 = einrt.read %arg1 at (d0, d1, d2) -> (d1 + d2 * 32) : f32
      %3 = einrt.sum "add" identity(0.000000e+00 : f32) over [2] of %1, %2 : f32
      %4 = arith.addf %3, %3 : f32
      %5 = arith.addf %3, %3 : f32
      %6 = math.absf %5 : f32
      %7 = arith.mulf %4, %6 : f32
      einrt.write %7 to %0 at (d0, d1, d2) -> (d0 * 32 + d1) : f32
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
        blocks = [40, 32, 16],
        column_factor = 1,
        order = [0, 2, 1],
        tasks = {bounds = [0, 32, 0], grains = [10, 32, 1], order = [1, 0]},
        tile = {
          anchors = true,
          column_loop = 1,
          columns = 2,
          lanes = {loop = 1, step = 16},
          masks_edges = true,
          order = [0, 1, 2],
          row_loop = 0,
          rows = 10
        }
      }>,
      #einrt.plan<product {
        blocks = [40, 32, 32],
        column_factor = 1,
        order = [0, 1, 2],
        tasks = {bounds = [0, 32, 0], grains = [10, 32, 1], order = [1, 0]},
        tile = {
          anchors = true,
          column_loop = 1,
          columns = 2,
          lanes = {loop = 1, step = 16},
          masks_edges = true,
          order = [0, 1, 2],
          row_loop = 0,
          rows = 10,
          steps_per_trip = 2
        }
      }>
    ],
    task_bytes = 262144,
    tasks = {grains = [8]}
  }>
  einrt.kernel @byte_product(%arg0: memref<*xi32>, %arg1: memref<*xi8>, %arg2: memref<*xi32>) {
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
    tasks = {bounds = [0, 16, 0], grains = [12, 16, 1], order = [1, 0]},
    tile = {
      lanes = {loop = 1, step = 16},
      masks_edges = true,
      order = [0, 1, 2],
      row_loop = 0,
      rows = 12,
      unroll = 2
    }
  }>
  einrt.kernel @byte_product_0(%arg0: memref<*xi32>, %arg1: memref<*xi8>, %arg2: memref<*xi32>) {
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
    tasks = {bounds = [0, 16, 0], grains = [12, 16, 1], order = [1, 0]},
    tile = {
      lanes = {loop = 1, step = 16},
      masks_edges = true,
      order = [0, 1, 2],
      row_loop = 0,
      rows = 12,
      unroll = 2
    }
  }>
}

