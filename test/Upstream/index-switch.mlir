// RUN: my-opt %s --ein-bufferize | FileCheck %s
// RUN: my-opt %s --convert-scf-to-cf | FileCheck %s --check-prefix=UPSTREAM

// UPSTREAM: cf.switch %{{.*}} : i32

// CHECK-LABEL: func @pick
// CHECK-SAME: %[[N:.*]]: index, %[[A:.*]]: memref<2xf32>, %[[B:.*]]: memref<2xf32>, %[[C:.*]]: memref<2xf32>
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[N]], %c4
// CHECK: scf.if %[[FIRST]]
// CHECK-NEXT: scf.yield %[[A]]
// CHECK: %[[SECOND:.*]] = arith.cmpi eq, %[[N]], %c7
// CHECK: scf.if %[[SECOND]]
// CHECK-NEXT: scf.yield %[[B]]
// CHECK-NEXT: else
// CHECK-NEXT: scf.yield %[[C]]
func.func @pick(%n: index, %a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) -> tensor<2xf32> {
  %0 = scf.index_switch %n -> tensor<2xf32>
  case 4 { scf.yield %a : tensor<2xf32> }
  case 7 { scf.yield %b : tensor<2xf32> }
  default { scf.yield %c : tensor<2xf32> }
  return %0 : tensor<2xf32>
}
