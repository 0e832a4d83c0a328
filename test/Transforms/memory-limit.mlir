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
