// Passes a vector of six elements through every op. The test that includes this
// defines !E. With x = [a, b, c, d, e, f], the result is
// [a*a + b*b + c*c, d*a + e*b + f*c].
func.func private @every_op(%x: tensor<?x!E>) -> tensor<?x!E> attributes {no_inline} {
  %rows = ein.reshape %x to [2, -1] : (tensor<?x!E>) -> tensor<2x?x!E>
  %turned = ein.transpose %rows axes [1, 0] : (tensor<2x?x!E>) -> tensor<?x2x!E>
  %copy = ein.contiguous %turned : tensor<?x2x!E>
  %first = tensor.extract_slice %rows[0, 0] [1, 3] [1, 1] : tensor<2x?x!E> to tensor<1x3x!E>
  %flat = ein.squeeze %first : (tensor<1x3x!E>) -> tensor<3x!E>
  %column = ein.unsqueeze %flat axes [-1] : (tensor<3x!E>) -> tensor<3x1x!E>
  %wide = ein.broadcast %column to [3, 2] : (tensor<3x1x!E>) -> tensor<3x2x!E>
  %y = ein.einsum "ij,ij->j" %copy, %wide : (tensor<?x2x!E>, tensor<3x2x!E>) -> tensor<?x!E>
  return %y : tensor<?x!E>
}

func.func private @apply(%data: tensor<6x!E>) -> (!E, !E) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = tensor.cast %data : tensor<6x!E> to tensor<?x!E>
  %y = call @every_op(%x) : (tensor<?x!E>) -> tensor<?x!E>
  %0 = tensor.extract %y[%c0] : tensor<?x!E>
  %1 = tensor.extract %y[%c1] : tensor<?x!E>
  return %0, %1 : !E, !E
}
