// RUN: my-opt %s --ein-to-plans='cpu=x86-64-v3 threads=1' | FileCheck %s --implicit-check-not=sum_buffer

// Each op of a clamp occurs once, although two others use it. The epilogue is
// then short enough to run in the micro-kernel.
// CHECK: einrt.sum
// CHECK: arith.addf
// CHECK-NOT: arith.addf
// CHECK: arith.cmpf olt
// CHECK-NOT: arith.cmpf olt
// CHECK: einrt.write
func.func @clamp(%x: tensor<48x24xf32>, %w: tensor<24x16xf32>, %bias: tensor<48x16xf32>) -> tensor<48x16xf32> {
  %zero = arith.constant dense<0.0> : tensor<48x16xf32>
  %six = arith.constant dense<6.0> : tensor<48x16xf32>
  %sums = ein.einsum "ik,kj->ij" %x, %w : (tensor<48x24xf32>, tensor<24x16xf32>) -> tensor<48x16xf32>
  %a = arith.addf %sums, %bias : tensor<48x16xf32>
  %is_low = arith.cmpf olt, %a, %zero : tensor<48x16xf32>
  %b = arith.select %is_low, %zero, %a : tensor<48x16xi1>, tensor<48x16xf32>
  %is_high = arith.cmpf ogt, %b, %six : tensor<48x16xf32>
  %c = arith.select %is_high, %six, %b : tensor<48x16xi1>, tensor<48x16xf32>
  return %c : tensor<48x16xf32>
}
