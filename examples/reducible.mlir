// A program for ein-reduce to shrink, while it still needs a copy.
!m = tensor<4x4xf32>
func.func @main(%a: !m, %b: !m) -> tensor<16xf32> {
  %product = ein.einsum "ik,kj->ij" %a, %b : (!m, !m) -> !m
  %roots = math.sqrt %product : !m
  %flat = ein.reshape %roots to [16] : (!m) -> tensor<16xf32>
  %turned = ein.transpose %b axes [1, 0] : (!m) -> !m
  %copied = ein.reshape %turned to [16] : (!m) -> tensor<16xf32>
  %sum = arith.addf %flat, %copied : tensor<16xf32>
  %y = math.exp %sum : tensor<16xf32>
  return %y : tensor<16xf32>
}
