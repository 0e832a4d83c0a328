// RUN: my-opt %s --ein-to-llvm=forbid-copies | %{run} | FileCheck %s
// RUN: my-opt %s --ein-to-llvm="forbid-copies optimize=false threads=1" | %{run} | FileCheck %s
// RUN: %if avx2 %{ my-opt %s --ein-to-llvm="forbid-copies cpu=haswell" | %{run} | FileCheck %s %}

!Matrix = tensor<?x?xf32>
func.func private @printMemrefF32(tensor<*xf32>)

func.func private @product(%a: !Matrix, %b: !Matrix) attributes {no_inline} {
  %y = ein.einsum "ij,kj" %a, %b : (!Matrix, !Matrix) -> tensor<*xf32>
  call @printMemrefF32(%y) : (tensor<*xf32>) -> ()
  return
}

func.func private @others(%a: !Matrix) attributes {no_inline} {
  %trace = ein.einsum "ii" %a : (!Matrix) -> tensor<*xf32>
  call @printMemrefF32(%trace) : (tensor<*xf32>) -> ()
  %diagonal = ein.einsum "αα,->α" %a, %trace : (!Matrix, tensor<*xf32>) -> tensor<*xf32>
  call @printMemrefF32(%diagonal) : (tensor<*xf32>) -> ()
  %sums = ein.einsum "i...->i" %a : (!Matrix) -> tensor<*xf32>
  call @printMemrefF32(%sums) : (tensor<*xf32>) -> ()
  %cube = ein.einsum "ij, jk, kl -> li" %a, %a, %a : (!Matrix, !Matrix, !Matrix) -> tensor<*xf32>
  call @printMemrefF32(%cube) : (tensor<*xf32>) -> ()
  return
}

func.func @main() {
  %square = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %column = arith.constant dense<[[10.0], [100.0]]> : tensor<2x1xf32>
  %nothing = tensor.empty() : tensor<2x0xf32>
  %a = tensor.cast %square : tensor<2x2xf32> to !Matrix
  %b = tensor.cast %column : tensor<2x1xf32> to !Matrix
  %c = tensor.cast %nothing : tensor<2x0xf32> to !Matrix
  // CHECK: [5, 11],
  // CHECK-NEXT: [11, 25]
  call @product(%a, %a) : (!Matrix, !Matrix) -> ()
  // A dynamic extent of 1 stretches.
  // CHECK: [30, 300],
  // CHECK-NEXT: [70, 700]
  call @product(%a, %b) : (!Matrix, !Matrix) -> ()
  // An empty sum is 0.
  // CHECK: [0, 0],
  // CHECK-NEXT: [0, 0]
  call @product(%b, %c) : (!Matrix, !Matrix) -> ()
  // CHECK: {{^}}[5]
  // CHECK: [5, 20]
  // CHECK: [3, 7]
  // CHECK: [37, 81],
  // CHECK-NEXT: [54, 118]
  call @others(%a) : (!Matrix) -> ()
  return
}
