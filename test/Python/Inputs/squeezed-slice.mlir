func.func @main(%a: tensor<4x2x6xf32>) -> tensor<2x2x3xf32> {
  %part = tensor.extract_slice %a[1, 1, 1] [3, 1, 4] [1, 1, 1] : tensor<4x2x6xf32> to tensor<3x1x4xf32>
  %matrix = ein.squeeze %part axes [1] : (tensor<3x1x4xf32>) -> tensor<3x4xf32>
  %turned = ein.transpose %matrix axes [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %y = ein.reshape %turned to [2, 2, 3] : (tensor<4x3xf32>) -> tensor<2x2x3xf32>
  return %y : tensor<2x2x3xf32>
}
