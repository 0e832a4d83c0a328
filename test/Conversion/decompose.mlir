// RUN: my-opt %s --ein-to-llvm | %{run} | FileCheck %s

func.func private @printMemrefF32(tensor<*xf32>)

func.func private @show(%x: tensor<2x3xf32>) attributes {no_inline} {
  // CHECK: [0.25, 0.5, 0.25]
  %logs = math.log %x : tensor<2x3xf32>
  %shares = linalg.softmax dimension(1) ins(%logs : tensor<2x3xf32>) outs(%x : tensor<2x3xf32>) -> tensor<2x3xf32>
  %first = tensor.cast %shares : tensor<2x3xf32> to tensor<*xf32>
  call @printMemrefF32(%first) : (tensor<*xf32>) -> ()

  // CHECK: [1, 4]
  // CHECK-NEXT: [2, 5]
  %empty = tensor.empty() : tensor<1x3x2xf32>
  %packed = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %empty : tensor<2x3xf32> -> tensor<1x3x2xf32>
  %second = tensor.cast %packed : tensor<1x3x2xf32> to tensor<*xf32>
  call @printMemrefF32(%second) : (tensor<*xf32>) -> ()

  // CHECK: [4, 5, 6]
  %unpacked = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [2] into %logs : tensor<1x3x2xf32> -> tensor<2x3xf32>
  %third = tensor.cast %unpacked : tensor<2x3xf32> to tensor<*xf32>
  call @printMemrefF32(%third) : (tensor<*xf32>) -> ()
  return
}

func.func @main() {
  %x = arith.constant dense<[[1.0, 2.0, 1.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  call @show(%x) : (tensor<2x3xf32>) -> ()
  return
}
