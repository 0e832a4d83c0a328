// Splits rows into two heads as an exporter writes it, with a shape that is computed at run time
// and a copy after the transpose. `--ein-optimize` removes both.

func.func @scores(%x: tensor<?x4xf32>) -> tensor<*xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x4xf32>
  %heads = ein.reshape %x to [%n, 2, -1] : (tensor<?x4xf32>) -> tensor<?x?x?xf32>
  %moved = ein.transpose %heads axes [1, 0, 2] : (tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %q = ein.contiguous %moved : tensor<?x?x?xf32>
  %y = ein.einsum "hqd,hkd->hqk" %q, %q : (tensor<?x?x?xf32>, tensor<?x?x?xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %rows = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [0.0, 1.0, 1.0, 0.0]]> : tensor<2x4xf32>
  %x = tensor.cast %rows : tensor<2x4xf32> to tensor<?x4xf32>
  %y = call @scores(%x) : (tensor<?x4xf32>) -> tensor<*xf32>
  call @printMemrefF32(%y) : (tensor<*xf32>) -> ()
  return
}
