// RUN: my-opt %s --ein-to-llvm=forbid-copies | %{run} | FileCheck %s

// Three sums start from one filled tensor, and each needs a buffer of its own.

!Matrix = tensor<2x2xf32>
func.func private @printMemrefF32(tensor<*xf32>)

func.func private @powers(%a: !Matrix) attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !Matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !Matrix) -> !Matrix
  %second = linalg.matmul ins(%a, %a : !Matrix, !Matrix) outs(%zeros : !Matrix) -> !Matrix
  %third = linalg.matmul ins(%second, %a : !Matrix, !Matrix) outs(%zeros : !Matrix) -> !Matrix
  %fifth = linalg.matmul ins(%second, %third : !Matrix, !Matrix) outs(%zeros : !Matrix) -> !Matrix
  %any = tensor.cast %fifth : !Matrix to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}

// CHECK: [8, 5]
// CHECK-NEXT: [5, 3]
func.func @main() {
  %a = arith.constant dense<[[1.0, 1.0], [1.0, 0.0]]> : !Matrix
  call @powers(%a) : (!Matrix) -> ()
  return
}
