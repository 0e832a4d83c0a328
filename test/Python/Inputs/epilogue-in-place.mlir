#same = affine_map<(i) -> (i)>
func.func @main(%a: tensor<1000x8xf32>, %x: tensor<1000xf32>) -> tensor<1000xf32> {
  %sums = ein.einsum "ij->i" %a : (tensor<1000x8xf32>) -> tensor<1000xf32>
  %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<1000xf32>) outs(%sums : tensor<1000xf32>) {
  ^bb0(%own: f32, %sum: f32):
    %size = math.absf %sum : f32
    %difference = arith.subf %own, %size : f32
    linalg.yield %difference : f32
  } -> tensor<1000xf32>
  return %y : tensor<1000xf32>
}
