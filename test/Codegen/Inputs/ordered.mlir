einrt.kernel @k(%ids: memref<*xindex>, %x: f32, %y: memref<*xf32>) {
  einrt.nest () -> (4, 5, 6, 7) {
    %row = einrt.read %ids at (d0, d1, d2, d3) -> (d0 * 30 + d1 * 6 + d2) : index
    einrt.ordered_write %x to %y[%row]
        at (d0, d1, d2, d3, d4) -> (d2 * 7 + d3 + d4 * 42) along [0, 1] : f32
  }
}
