!T = tensor<1000x64xf32>
!V = tensor<1000xf32>
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @main(%a: !T) -> !V {
  %sums = ein.einsum "ij->i" %a : (!T) -> !V
  %empty = tensor.empty() : !T
  %centred, %negated = linalg.generic {
      indexing_maps = [#all, #row, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%a, %sums : !T, !V) outs(%empty, %empty : !T, !T) {
  ^bb0(%x: f32, %sum: f32, %first: f32, %second: f32):
    %difference = arith.subf %x, %sum : f32
    %negative = arith.negf %x : f32
    linalg.yield %difference, %negative : f32, f32
  } -> (!T, !T)
  %totals = ein.einsum "ij->i" %centred : (!T) -> !V
  %column = tensor.extract_slice %negated[0, 0] [1000, 1] [1, 1] : !T to !V
  %y = arith.subf %totals, %column : !V
  return %y : !V
}
