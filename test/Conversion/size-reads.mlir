// RUN: my-opt %s --ein-bufferize | FileCheck %s

// A read serves the equal ones that it dominates.
// CHECK-LABEL: func @f
// CHECK: scf.if
// CHECK-NEXT: memref.load %arg0[%c0]
// CHECK: %[[FIRST:.*]] = memref.load %arg0[%c0]
// CHECK-NEXT: %[[SECOND:.*]] = memref.load %arg0[%c1]
// CHECK-NEXT: return %{{.*}}, %[[FIRST]], %[[SECOND]], %[[FIRST]]
func.func @f(%sizes: tensor<2xi64>, %flag: i1, %other: i64) -> (i64, i64, i64, i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %chosen = scf.if %flag -> i64 {
    %inner = tensor.extract %sizes[%c0] : tensor<2xi64>
    scf.yield %inner : i64
  } else {
    scf.yield %other : i64
  }
  %first = tensor.extract %sizes[%c0] : tensor<2xi64>
  %second = tensor.extract %sizes[%c1] : tensor<2xi64>
  %again = tensor.extract %sizes[%c0] : tensor<2xi64>
  return %chosen, %first, %second, %again : i64, i64, i64, i64
}
