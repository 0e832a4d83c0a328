// A program for ein-reduce to shrink, while it still needs a copy.
!m = tensor<4x4xf32>
func.func @main(%a: !m, %b: !m) -> tensor<16xf32> {
  %product = ein.einsum "ik,kj->ij" %a, %b : (!m, !m) -> !m
  %roots = math.sqrt %product : !m
  %sums = ein.einsum "ij->i" %roots : (!m) -> tensor<4xf32>
  %turned = ein.transpose %b axes [1, 0] : (!m) -> !m
  %copied = ein.reshape %turned to [16] : (!m) -> tensor<16xf32>
  %edited = tensor.insert_slice %sums into %copied[0] [4] [1] : tensor<4xf32> into tensor<16xf32>
  %y = math.exp %edited : tensor<16xf32>
  return %y : tensor<16xf32>
}
