// RUN: my-opt %s --ein-to-llvm=forbid-copies | %{run} | FileCheck %s
// RUN: my-opt %s --ein-to-llvm="forbid-copies optimize=false" | %{run} | FileCheck %s
// Upstream's own passes take the output of --convert-ein-to-linalg from there.
// RUN: my-opt %s --convert-ein-to-linalg | mlir-opt --one-shot-bufferize=bufferize-function-boundaries \
// RUN:   --convert-linalg-to-loops --memref-expand --expand-strided-metadata --lower-affine \
// RUN:   --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts | %{run} | FileCheck %s

func.func private @printMemrefI32(tensor<*xi32>)

// `no_inline` keeps extents and entries unknown until the program runs.
func.func private @reshapes(%x: tensor<?x?xi32>, %n: index, %shape: tensor<3xi64>) attributes {no_inline} {
  // CHECK: sizes = [3, 2]
  // CHECK-NEXT: [0, 1],
  // CHECK-NEXT: [2, 3],
  // CHECK-NEXT: [4, 5]
  %0 = ein.reshape %x to [%n, -1] : (tensor<?x?xi32>) -> tensor<*xi32>
  call @printMemrefI32(%0) : (tensor<*xi32>) -> ()
  // CHECK: sizes = [1, 1, 6]
  // CHECK-NEXT: [0, 3, 1, 4, 2, 5]
  %t = ein.transpose %x axes [1, 0] : (tensor<?x?xi32>) -> tensor<?x?xi32>
  %1 = ein.reshape %t to %shape : (tensor<?x?xi32>, tensor<3xi64>) -> tensor<*xi32>
  call @printMemrefI32(%1) : (tensor<*xi32>) -> ()
  return
}

func.func private @unit_axes(%x: tensor<?x?xi32>, %axes: tensor<2xi32>) attributes {no_inline} {
  // CHECK: sizes = [1, 3, 1, 2]
  // CHECK-NEXT: [0, 3]
  // CHECK-NEXT: [1, 4]
  // CHECK-NEXT: [2, 5]
  %t = ein.transpose %x axes [1, 0] : (tensor<?x?xi32>) -> tensor<?x?xi32>
  %0 = ein.unsqueeze %t axes %axes : (tensor<?x?xi32>, tensor<2xi32>) -> tensor<*xi32>
  call @printMemrefI32(%0) : (tensor<*xi32>) -> ()
  // CHECK: sizes = [3, 2]
  // CHECK-NEXT: [0, 3],
  // CHECK-NEXT: [1, 4],
  // CHECK-NEXT: [2, 5]
  %1 = ein.squeeze %0 axes %axes : (tensor<*xi32>, tensor<2xi32>) -> tensor<*xi32>
  %2 = ein.contiguous %1 : tensor<*xi32>
  call @printMemrefI32(%2) : (tensor<*xi32>) -> ()
  return
}

func.func private @broadcasts(%x: tensor<?x?xi32>, %n: index) attributes {no_inline} {
  // CHECK: sizes = [1, 2, 3]
  // CHECK-NEXT: [2, 2, 2],
  // CHECK-NEXT: [5, 5, 5]
  %column = tensor.extract_slice %x[0, 2] [2, 1] [1, 1] : tensor<?x?xi32> to tensor<2x1xi32>
  %0 = ein.broadcast %column to [1, 2, %n] : (tensor<2x1xi32>) -> tensor<*xi32>
  call @printMemrefI32(%0) : (tensor<*xi32>) -> ()
  // CHECK: sizes = [0, 2, 3]
  %1 = ein.broadcast %x to [0, 2, %n] : (tensor<?x?xi32>) -> tensor<*xi32>
  call @printMemrefI32(%1) : (tensor<*xi32>) -> ()
  // CHECK: rank = 0
  // CHECK-NEXT: [4]
  %one = tensor.extract_slice %x[1, 1] [1, 1] [1, 1] : tensor<?x?xi32> to tensor<1x1xi32>
  %2 = ein.squeeze %one : (tensor<1x1xi32>) -> tensor<*xi32>
  call @printMemrefI32(%2) : (tensor<*xi32>) -> ()
  return
}

func.func @main() {
  %c3 = arith.constant 3 : index
  %data = arith.constant dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi32>
  %shape = arith.constant dense<[1, 1, -1]> : tensor<3xi64>
  %axes = arith.constant dense<[-2, 0]> : tensor<2xi32>
  %x = tensor.cast %data : tensor<2x3xi32> to tensor<?x?xi32>
  call @reshapes(%x, %c3, %shape) : (tensor<?x?xi32>, index, tensor<3xi64>) -> ()
  call @unit_axes(%x, %axes) : (tensor<?x?xi32>, tensor<2xi32>) -> ()
  call @broadcasts(%x, %c3) : (tensor<?x?xi32>, index) -> ()
  return
}
