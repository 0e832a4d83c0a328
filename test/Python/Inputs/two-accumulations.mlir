!t = tensor<4x4xf32>
func.func @main(%a: !t, %b: !t) -> !t {
  %z = arith.constant 0.0 : f32
  %e = tensor.empty() : !t
  %f = linalg.fill ins(%z : f32) outs(%e : !t) -> !t
  %p = linalg.matmul ins(%a, %b : !t, !t) outs(%f : !t) -> !t
  %q = linalg.matmul ins(%b, %a : !t, !t) outs(%p : !t) -> !t
  return %q : !t
}