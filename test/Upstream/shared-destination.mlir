// RUN: my-opt %s --convert-ein-to-linalg --one-shot-bufferize | FileCheck %s
// RUN: my-opt %s --one-shot-bufferize | FileCheck %s --check-prefix=UPSTREAM

// The copy needs a buffer of its own, as it reverses the elements.
// CHECK-COUNT-2: memref.alloc
// UPSTREAM: memref.alloc
// UPSTREAM-NOT: memref.alloc
func.func @reverse(%x: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %e = linalg.exp ins(%x : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.extract_slice %e[3] [4] [-1] : tensor<4xf32> to tensor<4xf32>
  %y = linalg.copy ins(%r : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
