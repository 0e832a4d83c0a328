// RUN: my-opt %s --ein-form-kernels | FileCheck %s

// Two `memref.get_global` ops of one name give one buffer. As the product's
// epilogue, the `exp` would overwrite factors that are still needed.

// CHECK: einrt.call @product
// CHECK-NEXT: einrt.call @elementwise

!Matrix = memref<64x64xf32>

memref.global "private" @state : !Matrix = dense<1.0>

func.func @main() attributes {einrt.signature = () -> ()} {
  %old = memref.get_global @state : !Matrix
  %new = memref.get_global @state : !Matrix
  %sums = memref.alloc() : !Matrix
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%sums : !Matrix)
  linalg.matmul ins(%old, %old : !Matrix, !Matrix) outs(%sums : !Matrix)
  linalg.exp ins(%sums : !Matrix) outs(%new : !Matrix)
  return
}
