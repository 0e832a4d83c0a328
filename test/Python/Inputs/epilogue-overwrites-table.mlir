!v = tensor<200000xf32>
!m = tensor<200000x8xf32>
func.func @main(%x: !v, %a: !m) -> !v {
  %z = arith.constant 0.0 : f32
  %last = arith.constant 199999 : index
  %t = arith.negf %x : !v
  %e = tensor.empty() : !v
  %f = linalg.fill ins(%z : f32) outs(%e : !v) -> !v
  %p = linalg.generic {indexing_maps = [affine_map<(i,k)->(i,k)>, affine_map<(i,k)->(i)>], iterator_types = ["parallel","reduction"]} ins(%a : !m) outs(%f : !v) {
  ^bb0(%w: f32, %s: f32):
    %i = linalg.index 0 : index
    %j = arith.subi %last, %i : index
    %g = tensor.extract %t[%j] {ein.in_bounds} : !v
    %m = arith.mulf %g, %w : f32
    %n = arith.addf %m, %s : f32
    linalg.yield %n : f32
  } -> !v
  %q = linalg.generic {indexing_maps = [affine_map<(i)->(i)>, affine_map<(i)->(i)>], iterator_types = ["parallel"]} ins(%p : !v) outs(%t : !v) {
  ^bb0(%w: f32, %s: f32):
    %n = arith.addf %w, %s : f32
    linalg.yield %n : f32
  } -> !v
  return %q : !v
}