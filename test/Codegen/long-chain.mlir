// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-plans="cpu=x86-64-v3 threads=1" | FileCheck %s

// A sum of this length is split if it stands alone, but a step of a chain cannot be.
// CHECK: #einrt.plan<chain
// CHECK-NOT: split
!T = tensor<64x40000000xf32>
func.func @main(%x: !T) -> !T {
  %sums = ein.einsum "ij->i" %x : (!T) -> tensor<64xf32>
  %column = ein.unsqueeze %sums axes [1] : (tensor<64xf32>) -> tensor<64x1xf32>
  %wide = ein.broadcast %column to [64, 40000000] : (tensor<64x1xf32>) -> !T
  %y = arith.divf %x, %wide : !T
  return %y : !T
}
