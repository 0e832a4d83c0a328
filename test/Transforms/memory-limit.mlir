// RUN: my-opt %s --ein-optimize | FileCheck %s --check-prefix=FREE
// RUN: my-opt %s --ein-optimize=memory-limit=3500 | FileCheck %s

// Intermediates of halves are f32, so 10x100 of them are over the limit.
// FREE: ein.einsum {{.*}} -> tensor<{{10x100|100x10}}xf32>
// CHECK: ein.einsum {{.*}} -> tensor<{{40x20|20x40}}xf32>
func.func @main(%a: tensor<10x40xf16>, %b: tensor<40x100xf16>, %c: tensor<100x20xf16>) -> tensor<10x20xf16> {
  %y = ein.einsum "ij,jk,kl->il" %a, %b, %c
      : (tensor<10x40xf16>, tensor<40x100xf16>, tensor<100x20xf16>) -> tensor<10x20xf16>
  return %y : tensor<10x20xf16>
}

// No order is small enough, so the rows are sliced. The product of the last two
// operands does not depend on them.
// CHECK-LABEL: func @sliced_output
// CHECK: %[[ONCE:.*]] = ein.einsum {{.*}} -> tensor<8x8xf32>
// CHECK: scf.for %[[ROW:.*]] = %c0 to %c4000 step
// CHECK: tensor.extract_slice %arg0[%[[ROW]], 0]
// CHECK: ein.einsum {{.*}}%[[ONCE]]
// CHECK: tensor.insert_slice
func.func @sliced_output(%x: tensor<4000x8xf32>, %b: tensor<8x99xf32>, %c: tensor<99x8xf32>) -> tensor<4000xf32> {
  %y = ein.einsum "ni,ij,jk,nk->n" %x, %b, %c, %x
      : (tensor<4000x8xf32>, tensor<8x99xf32>, tensor<99x8xf32>, tensor<4000x8xf32>) -> tensor<4000xf32>
  return %y : tensor<4000xf32>
}

// CHECK-LABEL: func @sliced_sum
// CHECK: scf.for
// CHECK: linalg.add
// CHECK-NEXT: scf.yield
func.func @sliced_sum(%a: tensor<64x64xf32>) -> tensor<f32> {
  %y = ein.einsum "ij,jk,ki->" %a, %a, %a : (tensor<64x64xf32>, tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<f32>
  return %y : tensor<f32>
}
