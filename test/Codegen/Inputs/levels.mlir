einrt.kernel @k(%a: memref<*xf32>, %s: memref<*xf32>, %y: memref<*xf32>) {
  // The loops are the columns, the blocks and the terms of a block.
  einrt.nest () -> (16, 4, 32) {
    %0 = einrt.read %a at (d0, d1, d2) -> (d0 + d1 * 512 + d2 * 16) : f32
    %1 = einrt.sum "add" identity(0.0 : f32) over [2] of %0, %0 : f32
    %2 = einrt.read %s at (d0, d1, d2) -> (d0 + d1 * 16) : f32
    %3 = einrt.sum "add" identity(0.0 : f32) over [1] of %1, %2 : f32
    einrt.write %3 to %y at (d0, d1, d2) -> (d0) : f32
  }
}
