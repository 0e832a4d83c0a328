// Every form, as version 1 of the dialect wrote it. Never edit this file.

func.func @reshape(%x: tensor<?x?x768xf32>, %b: index, %shape: tensor<3xi64>, %one: tensor<1xf32>) {
  %0 = ein.reshape %x to [%b, -1, 64] : (tensor<?x?x768xf32>) -> tensor<?x?x64xf32>
  %1 = ein.reshape %x to %shape : (tensor<?x?x768xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
  %2 = ein.reshape %one to [] {note = "kept"} : (tensor<1xf32>) -> tensor<f32>
  return
}

func.func @squeeze(%x: tensor<1x4x1xf32>, %axes: tensor<1xi32>, %axis: index) {
  %0 = ein.squeeze %x : (tensor<1x4x1xf32>) -> tensor<4xf32>
  %1 = ein.squeeze %x axes [] : (tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  %2 = ein.squeeze %x axes [%axis, -1] : (tensor<1x4x1xf32>) -> tensor<4xf32>
  %3 = ein.squeeze %x axes %axes : (tensor<1x4x1xf32>, tensor<1xi32>) -> tensor<?x?xf32>
  return
}

func.func @unsqueeze(%x: tensor<4xi1>, %axes: tensor<2xi64>) {
  %0 = ein.unsqueeze %x axes [-1, 0] : (tensor<4xi1>) -> tensor<1x4x1xi1>
  %1 = ein.unsqueeze %x axes %axes : (tensor<4xi1>, tensor<2xi64>) -> tensor<?x?x?xi1>
  return
}

func.func @views(%x: tensor<3x1xcomplex<f64>>, %b: index, %any: tensor<*xbf16>) {
  %0 = ein.transpose %x axes [-1, 0] : (tensor<3x1xcomplex<f64>>) -> tensor<1x3xcomplex<f64>>
  %1 = ein.broadcast %x to [%b, 3, 4] : (tensor<3x1xcomplex<f64>>) -> tensor<?x3x4xcomplex<f64>>
  %2 = ein.contiguous %any : tensor<*xbf16>
  %3 = ein.contiguous %any : tensor<*xbf16> -> tensor<2xbf16>
  return
}

func.func @einsum(%a: tensor<?x3xf16> {ein.size_hint = array<i64: 8, 3>}, %b: tensor<3xf16>) {
  %0 = ein.einsum "...j,\tj" %a, %b : (tensor<?x3xf16>, tensor<3xf16>) -> tensor<*xf16>
  %1 = ein.einsum "αβ->β" %a : (tensor<?x3xf16>) -> tensor<3xf16>
  %2 = ein.einsum "ij,j,k" %a, %b, %b {path = [array<i64: 1, 2>, array<i64: 0, 1>]}
      : (tensor<?x3xf16>, tensor<3xf16>, tensor<3xf16>) -> tensor<?x3xf16>
  return
}
