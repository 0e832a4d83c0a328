einrt.kernel @k(%x: memref<*xf32>, %y: memref<*xf32>) {
  %t = einrt.temporary : memref<*xf32>
  einrt.nest () -> (64, 8) shared [0] {
    %0 = einrt.read %x at (d0, d1) -> (d0 * 8 + d1) : f32
    %1 = einrt.sum "add" identity(0.0 : f32) over [1] of %0 : f32
    einrt.write %1 to %t at (d0, d1) -> (d0) : f32
  }
  einrt.nest () -> (64, 8) shared [0] {
    %0 = einrt.read %t at (d0, d1) -> (d0) : f32
    einrt.write %0 to %y at (d0, d1) -> (d0 * 8 + d1) : f32
  }
}
