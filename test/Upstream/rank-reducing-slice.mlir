// RUN: my-opt %s --ein-avoid-upstream-faults | FileCheck %s
// RUN: einc run %s | FileCheck %s --check-prefix=RESULT
// RUN: einc run %s --no-optimize | FileCheck %s --check-prefix=RESULT
// RUN: my-opt %s --canonicalize | FileCheck %s --check-prefix=UPSTREAM

// UPSTREAM-LABEL: func @column
// UPSTREAM: tensor<?x?x?xi32> to tensor<?x1xi32>
// CHECK-LABEL: func @column
// CHECK: tensor.extract_slice {{.*}} to tensor<?x?x1xi32>
// CHECK: tensor.collapse_shape {{.*}} {{\[}}[0], [1, 2]]
func.func @column(%x: tensor<?x?x?xi32>, %n: index) -> tensor<?x?xi32> {
  %c1 = arith.constant 1 : index
  %y = tensor.extract_slice %x[0, 0, 1] [%c1, %n, 1] [1, 1, 1] : tensor<?x?x?xi32> to tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// CHECK-LABEL: func @update
// CHECK: %[[PART:.*]] = tensor.expand_shape %arg1 {{\[}}[0], [1, 2]] output_shape [1, %arg2, 1]
// CHECK: tensor.insert_slice %[[PART]]
func.func @update(%x: tensor<1x3x2xi32>, %part: tensor<1x?xi32>, %n: index) -> tensor<1x3x2xi32> {
  %c0 = arith.constant 0 : index
  %y = tensor.insert_slice %part into %x[0, 0, %c0] [1, %n, 1] [1, 1, 1] : tensor<1x?xi32> into tensor<1x3x2xi32>
  return %y : tensor<1x3x2xi32>
}

// CHECK-LABEL: func @in_parallel
// CHECK: tensor.expand_shape %arg1 [] output_shape [1]
// CHECK-NEXT: scf.forall.in_parallel
func.func @in_parallel(%x: tensor<4xi32>, %element: tensor<i32>) -> tensor<4xi32> {
  %y = scf.forall (%i) in (4) shared_outs(%out = %x) -> tensor<4xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %element into %out[%i] [1] [1] : tensor<i32> into tensor<4xi32>
    }
  }
  return %y : tensor<4xi32>
}

// CHECK-LABEL: func @keeps_its_rank
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: return
func.func @keeps_its_rank(%x: tensor<3x2xi32>) -> tensor<3x1xi32> {
  %y = tensor.extract_slice %x[0, 1] [3, 1] [1, 1] : tensor<3x2xi32> to tensor<3x1xi32>
  return %y : tensor<3x1xi32>
}

// RESULT: {{\[}}[2, 4, 6]]
// RESULT: [2, 2],
// RESULT-NEXT: [4, 4],
// RESULT-NEXT: [6, 6]
func.func @main() -> (tensor<?x?xi32>, tensor<1x3x2xi32>) {
  %c3 = arith.constant 3 : index
  %x = arith.constant dense<[[[1, 2], [3, 4], [5, 6]]]> : tensor<1x3x2xi32>
  %any = tensor.cast %x : tensor<1x3x2xi32> to tensor<?x?x?xi32>
  %column = call @column(%any, %c3) : (tensor<?x?x?xi32>, index) -> tensor<?x?xi32>
  %part = tensor.cast %column : tensor<?x?xi32> to tensor<1x?xi32>
  %y = call @update(%x, %part, %c3) : (tensor<1x3x2xi32>, tensor<1x?xi32>, index) -> tensor<1x3x2xi32>
  return %column, %y : tensor<?x?xi32>, tensor<1x3x2xi32>
}
