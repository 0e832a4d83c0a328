// Rows times a constant matrix, plus a bias. docs/architecture.md follows it through the passes.
!rows = tensor<?x8xf32>

func.func @main(%x: tensor<?x2xf32>, %bias: !rows) -> !rows {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0],
                             [8.0, 7.0], [6.0, 5.0], [4.0, 3.0], [2.0, 1.0]]> : tensor<8x2xf32>
  %product = ein.einsum "ik,jk->ij" %x, %w : (tensor<?x2xf32>, tensor<8x2xf32>) -> !rows
  %y = arith.addf %product, %bias : !rows
  return %y : !rows
}
