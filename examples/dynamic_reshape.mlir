// A reshape whose target arrives at run time. A target that does not fit is an
// error at the reshape, with the numbers involved.
//
//   python -c "import numpy as np; np.save('x', np.arange(12.)); np.save('shape', [-1, 4])"
//   einc run examples/dynamic_reshape.mlir x.npy shape.npy

func.func @main(%x: tensor<?xf64>, %shape: tensor<2xi64>) -> (tensor<?x?xf64>, tensor<?xf64>) {
  %matrix = ein.reshape %x to %shape : (tensor<?xf64>, tensor<2xi64>) -> tensor<?x?xf64>
  %sums = ein.einsum "ij->i" %matrix : (tensor<?x?xf64>) -> tensor<?xf64>
  return %matrix, %sums : tensor<?x?xf64>, tensor<?xf64>
}
