// RUN: my-opt %s -split-input-file --ein-insert-checks=entry=main \
// RUN:   | FileCheck %s --implicit-check-not=einrt.

// CHECK-LABEL: func @proven
func.func @proven(%x: tensor<?x12xf32>) {
  %0 = ein.reshape %x to [-1, 4] : (tensor<?x12xf32>) -> tensor<?x4xf32>
  %1 = ein.einsum "ij,ik" %x, %x : (tensor<?x12xf32>, tensor<?x12xf32>) -> tensor<12x12xf32>
  return
}

// -----

// CHECK-LABEL: func @checked_once_and_early
// CHECK: einrt.assert %{{.*}}, ["the operands of an elementwise op have shapes [", "] and [", "]"]
// CHECK-NEXT: math.exp
func.func @checked_once_and_early(%a: tensor<?xf32>, %b: tensor<?xf32>) {
  %0 = math.exp %a : tensor<?xf32>
  %1 = arith.addf %0, %b : tensor<?xf32>
  %2 = arith.mulf %b, %a : tensor<?xf32>
  return
}

// -----

// CHECK-LABEL: func @sharper_result
// CHECK: einrt.assert %{{.*}}, ["axis 0 of the result has extent ", ", but is declared as 3"]
func.func @sharper_result(%x: tensor<2x?xf32>) {
  %y = ein.transpose %x axes [1, 0] : (tensor<2x?xf32>) -> tensor<3x2xf32>
  return
}

// -----

// CHECK-LABEL: func @stays_behind_effects_and_in_its_region
// CHECK: scf.if
// CHECK-NEXT: vector.print
// CHECK: einrt.assert {{.*}} its extent is not 1
func.func @stays_behind_effects_and_in_its_region(%x: tensor<?xf32>, %flag: i1) {
  scf.if %flag {
    vector.print %flag : i1
    %y = ein.squeeze %x axes [0] : (tensor<?xf32>) -> tensor<f32>
  }
  return
}

// -----

// CHECK-LABEL: func @invalid_op_that_may_not_run
// CHECK: einrt.assert %false, ["cannot reshape [6] to [5]: the element counts 6 and 5 differ"]
// CHECK-NOT: ein.reshape
// CHECK: else
func.func @invalid_op_that_may_not_run(%x: tensor<6xf32>, %other: tensor<?xf32>, %flag: i1) -> tensor<?xf32> {
  %c5 = arith.constant 5 : index
  %y = scf.if %flag -> tensor<?xf32> {
    %0 = ein.reshape %x to [%c5] : (tensor<6xf32>) -> tensor<?xf32>
    scf.yield %0 : tensor<?xf32>
  } else {
    scf.yield %other : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @only_an_extract_is_trusted
// CHECK: einrt.assert {{.*}}cannot reshape
func.func @only_an_extract_is_trusted(%x: tensor<?xf32>) {
  %0 = ein.reshape %x to [4, 4] {ein.in_bounds} : (tensor<?xf32>) -> tensor<4x4xf32>
  return
}

// -----

// CHECK-LABEL: func @each_group_of_an_expansion
// CHECK: einrt.assert {{.*}} has a negative extent
// CHECK: einrt.assert {{.*}} is over the limit
// CHECK: einrt.assert {{.*}} the element counts differ
// CHECK: einrt.assert {{.*}}"cannot expand extent ", " to [2, 2]"
// CHECK: einrt.assert {{.*}}"cannot expand extent ", " to [", "]"
func.func @each_group_of_an_expansion(%x: tensor<?x?xf32>, %n: index) {
  %c2 = arith.constant 2 : index
  %0 = tensor.expand_shape %x [[0, 1], [2]] output_shape [%c2, 2, %n] : tensor<?x?xf32> into tensor<?x2x?xf32>
  return
}

// -----

// CHECK-LABEL: func @main
// CHECK: call @[[COPY:main_[0-9]+]]()
// CHECK: einrt.declare_results
// CHECK: func private @[[COPY]]
// CHECK-NEXT: call @[[COPY]]
func.func @main() {
  call @main() : () -> ()
  return
}

// -----

// CHECK-LABEL: func @indices
// CHECK: einrt.assert {{.*}} is out of range for extent 4"](%arg2)
func.func @indices(%x: tensor<4xf32>, %trusted: index, %i: index) {
  %0 = tensor.extract %x[%trusted] {ein.in_bounds} : tensor<4xf32>
  %1 = tensor.extract %x[%i] : tensor<4xf32>
  return
}

// -----

// CHECK-LABEL: func @window
// CHECK: einrt.assert {{.*}} is past extent {{.*}} of operand 0
func.func @window(%x: tensor<?xf32>, %taps: tensor<3xf32>, %out: tensor<8xf32>) {
  %y = linalg.conv_1d ins(%x, %taps : tensor<?xf32>, tensor<3xf32>) outs(%out : tensor<8xf32>) -> tensor<8xf32>
  return
}

// -----

// CHECK-LABEL: func @main
// CHECK: einrt.assert {{.*}} elements do not divide by 4
// CHECK: einrt.declare_results [%{{.*}}, %c4{{.*}}]
// CHECK-NEXT: math.exp
func.func @main(%x: tensor<?xf32>) -> tensor<?x4xf32> {
  %0 = math.exp %x : tensor<?xf32>
  %1 = ein.reshape %0 to [-1, 4] : (tensor<?xf32>) -> tensor<?x4xf32>
  return %1 : tensor<?x4xf32>
}

// -----

// The squeeze cannot follow the reshape, and its check would condemn that.
// CHECK-LABEL: func @main
// CHECK-COUNT-2: einrt.assert {{.*}}cannot reshape
// CHECK: einrt.assert {{.*}}cannot squeeze
// CHECK: einrt.declare_results
// CHECK-NOT: ein.
func.func @main(%x: tensor<?xf32>) -> tensor<?x3xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %rows = arith.divsi %n, %c4 : index
  %0 = ein.reshape %x to [%rows, 3] : (tensor<?xf32>) -> tensor<?x3xf32>
  %1 = ein.squeeze %x axes [0] : (tensor<?xf32>) -> tensor<f32>
  return %0 : tensor<?x3xf32>
}

// -----

// A check that moves above an assertion must not report that one's effect.
// CHECK-LABEL: func @overtaken
// CHECK: einrt.assert {{.*}}"too short"
// CHECK: einrt.assert {{.*}}"cannot reshape
// CHECK: math.absf
// CHECK: einrt.assert {{.*}}"too short"
func.func @overtaken(%x: tensor<?xf32>, %least: index) {
  %c0 = arith.constant 0 : index
  %0 = math.absf %x : tensor<?xf32>
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %fits = arith.cmpi sge, %size, %least : index
  einrt.assert %fits, ["too short"]
  %1 = ein.reshape %0 to [4] : (tensor<?xf32>) -> tensor<4xf32>
  return
}
