// RUN: my-opt %s --ein-to-llvm=forbid-copies | %{run} | FileCheck %s
// RUN: my-opt %s --convert-ein-to-linalg | mlir-opt --one-shot-bufferize=bufferize-function-boundaries \
// RUN:   --convert-linalg-to-loops --expand-strided-metadata --lower-affine \
// RUN:   --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts | %{run} | FileCheck %s

!Matrix = tensor<?x?xf32>
func.func private @printMemrefF32(tensor<*xf32>)

func.func private @products(%a: !Matrix, %b: !Matrix) attributes {no_inline} {
  %max = ein.einsum max_plus "ik,jk->ij" %a, %b : (!Matrix, !Matrix) -> tensor<*xf32>
  call @printMemrefF32(%max) : (tensor<*xf32>) -> ()
  %min = ein.einsum min_plus "ik,jk->ij" %a, %b : (!Matrix, !Matrix) -> tensor<*xf32>
  call @printMemrefF32(%min) : (tensor<*xf32>) -> ()
  %log = ein.einsum log "ik,jk->ij" %a, %b : (!Matrix, !Matrix) -> tensor<*xf32>
  call @printMemrefF32(%log) : (tensor<*xf32>) -> ()
  return
}

func.func @main() {
  // The last rows hold -inf, +inf and NaN.
  %a = arith.constant dense<[[0.0, -10000.0], [0xFF800000, 0xFF800000], [1.0, 0x7F800000], [0x7FC00000, 1.0]]> : tensor<4x2xf32>
  %b = arith.constant dense<[[0.0, 10000.0], [-2.0, 0.0]]> : tensor<2x2xf32>
  %rows = tensor.cast %a : tensor<4x2xf32> to !Matrix
  %columns = tensor.cast %b : tensor<2x2xf32> to !Matrix
  // CHECK: [0, -2],
  // CHECK-NEXT: [-inf, -inf],
  // CHECK-NEXT: [inf, inf],
  // CHECK-NEXT: [{{-?}}nan, {{-?}}nan]
  // CHECK: [0, -10000],
  // CHECK-NEXT: [-inf, -inf],
  // CHECK-NEXT: [1, -1],
  // CHECK-NEXT: [{{-?}}nan, {{-?}}nan]
  // CHECK: [0.693147, -2],
  // CHECK-NEXT: [-inf, -inf],
  // CHECK-NEXT: [inf, inf],
  // CHECK-NEXT: [{{-?}}nan, {{-?}}nan]
  call @products(%rows, %columns) : (!Matrix, !Matrix) -> ()

  %none = tensor.empty() : tensor<1x0xf32>
  %empty = tensor.cast %none : tensor<1x0xf32> to !Matrix
  // CHECK: [-inf]
  // CHECK: [inf]
  // CHECK: [-inf]
  call @products(%empty, %empty) : (!Matrix, !Matrix) -> ()
  return
}
