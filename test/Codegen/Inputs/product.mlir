einrt.kernel @k(%a: memref<*xf32>, %b: memref<*xf32>, %y: memref<*xf32>) sizes [#einrt.size<likely = 9>] {
  // The loops are the batch, the rows, the columns and the sum.
  einrt.nest ()[s0] -> (3, s0, 40, 100000) {
    %0 = einrt.read %a at (d0, d1, d2, d3)[s0] -> (d0 + d1 * 300000 + d3 * 3) : f32
    %1 = einrt.read %b at (d0, d1, d2, d3)[s0] -> (d0 + d2 * 3 + d3 * 120) : f32
    %2 = einrt.sum "add" identity(0.0 : f32) over [3] of %0, %1 : f32
    %3 = arith.negf %2 : f32
    einrt.write %3 to %y at (d0, d1, d2, d3)[s0] -> (d0 + d1 * 120 + d2 * 3) : f32
  }
}
