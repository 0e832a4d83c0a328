!Vector = tensor<1000xf32>
#same = affine_map<(i) -> (i)>
func.func @main(%a: tensor<1000x8xf32>) -> !Vector {
  %last = arith.constant 999 : index
  %sums = ein.einsum "ik->i" %a : (tensor<1000x8xf32>) -> !Vector
  %empty = tensor.empty() : !Vector
  %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%sums : !Vector) outs(%empty : !Vector) {
  ^bb0(%own: f32, %out: f32):
    %i = linalg.index 0 : index
    %j = arith.subi %last, %i : index
    %opposite = tensor.extract %sums[%j] {ein.in_bounds} : !Vector
    %difference = arith.subf %own, %opposite : f32
    linalg.yield %difference : f32
  } -> !Vector
  return %y : !Vector
}
