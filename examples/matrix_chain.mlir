// A product of four matrices as one einsum. The compiler picks the order from
// the extents: with a narrow last matrix, it works from the right.
//
//   einc bench examples/matrix_chain.mlir 1000x1000 1000x1000 1000x1000 1000x4

!matrix = tensor<?x?xf32>

func.func @main(%a: !matrix, %b: !matrix, %c: !matrix, %d: !matrix) -> !matrix {
  %y = ein.einsum "ij,jk,kl,lm->im" %a, %b, %c, %d : (!matrix, !matrix, !matrix, !matrix) -> !matrix
  return %y : !matrix
}
