!T = tensor<512x512xf32>
!V = tensor<512xf32>
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#turned = affine_map<(i, j) -> (j, i)>
func.func @main(%a: !T) -> !V {
  %sums = ein.einsum "ij->i" %a : (!T) -> !V
  %empty = tensor.empty() : !T
  %centred, %negated = linalg.generic {
      indexing_maps = [#all, #row, #all, #turned], iterator_types = ["parallel", "parallel"]}
      ins(%a, %sums : !T, !V) outs(%empty, %empty : !T, !T) {
  ^bb0(%x: f32, %sum: f32, %first: f32, %second: f32):
    %difference = arith.subf %x, %sum : f32
    %negative = arith.negf %x : f32
    linalg.yield %difference, %negative : f32, f32
  } -> (!T, !T)
  %rows = ein.einsum "ij,ij->i" %centred, %negated : (!T, !T) -> !V
  %columns = ein.einsum "ij,ij->j" %centred, %negated : (!T, !T) -> !V
  %y = arith.addf %rows, %columns : !V
  return %y : !V
}
