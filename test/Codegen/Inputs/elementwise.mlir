einrt.kernel @k(%x: memref<*xf32>, %y: memref<*xf32>) sizes [#einrt.size<likely = 9>] {
  einrt.nest ()[s0] -> (s0, 3, 40) {
    %0 = einrt.read %x at (d0, d1, d2)[s0] -> (d0 + d1 * s0 + d2 * s0 * 3) : f32
    einrt.write %0 to %y at (d0, d1, d2)[s0] -> (d0 * 120 + d1 * 40 + d2) : f32
  }
}
