// Each way in which version 2 of the dialect took an equation. Never edit this file.

func.func @equations(%x: tensor<2x3xf32>) {
  %0 = "ein.einsum"(%x) <{equation = #ein.equation<"\CE\B1j->j">}> : (tensor<2x3xf32>) -> tensor<3xf32>
  %1 = "ein.einsum"(%x) {equation = #ein.equation<"αj->j">} : (tensor<2x3xf32>) -> tensor<3xf32>
  %2 = "ein.einsum"(%x) <{equation = "αj->j"}> : (tensor<2x3xf32>) -> tensor<3xf32>
  %3 = "ein.einsum"(%x) {equation = "αj->j"} : (tensor<2x3xf32>) -> tensor<3xf32>
  return
}
