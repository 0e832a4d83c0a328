// (Aᵀ·B)·v as a front end writes it, with a transposed copy and an assertion.
func.func @main(%a: tensor<?x512xf32>, %b: tensor<?x512xf32>, %v: tensor<512xf32>) -> tensor<512xf32> {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %m = tensor.dim %a, %c0 : tensor<?x512xf32>
  %n = tensor.dim %b, %c0 : tensor<?x512xf32>
  %same = arith.cmpi eq, %m, %n : index
  cf.assert %same, "mismatching contracting dimension"
  %turned = tensor.empty(%m) : tensor<512x?xf32>
  %at = linalg.transpose ins(%a : tensor<?x512xf32>) outs(%turned : tensor<512x?xf32>) permutation = [1, 0]
  %matrix = tensor.empty() : tensor<512x512xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%matrix : tensor<512x512xf32>) -> tensor<512x512xf32>
  %ab = linalg.matmul ins(%at, %b : tensor<512x?xf32>, tensor<?x512xf32>)
      outs(%zeros : tensor<512x512xf32>) -> tensor<512x512xf32>
  %vector = tensor.empty() : tensor<512xf32>
  %start = linalg.fill ins(%zero : f32) outs(%vector : tensor<512xf32>) -> tensor<512xf32>
  %y = linalg.matvec ins(%ab, %v : tensor<512x512xf32>, tensor<512xf32>)
      outs(%start : tensor<512xf32>) -> tensor<512xf32>
  return %y : tensor<512xf32>
}
