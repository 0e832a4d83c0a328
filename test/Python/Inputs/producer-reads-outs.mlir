!t = tensor<4x4xf32>
func.func @main(%a: !t, %b: !t) -> !t {
  %d = linalg.generic {indexing_maps = [affine_map<(i,j)->(i,j)>, affine_map<(i,j)->(i,j)>], iterator_types = ["parallel","parallel"]} ins(%a : !t) outs(%b : !t) {
  ^bb0(%x: f32, %y: f32):
    %s = arith.subf %x, %y : f32
    linalg.yield %s : f32
  } -> !t
  %y = ein.einsum "ik,kj->ij" %d, %a : (!t, !t) -> !t
  return %y : !t
}