// RUN: my-opt %s --ein-shield-integer-ops | FileCheck %s
// RUN: my-opt %s --ein-optimize | my-opt | FileCheck %s --check-prefix=VALID
// RUN: my-opt %s --ein-shield-integer-ops --ein-shield-integer-ops=undo | FileCheck %s --check-prefix=UNDONE
// RUN: my-opt %s --ein-optimize --ein-report-copies=error -o /dev/null

// UNDONE-NOT: linalg.generic
// UNDONE: arith.xori %arg0, %arg0 : tensor<?x3xi32>
// UNDONE-NOT: linalg.generic
// UNDONE: func @other_generic
// UNDONE-NEXT: linalg.generic

// VALID-NOT: dense<{{.*}}> : tensor<?

!T = tensor<?x3xi32>

// CHECK-LABEL: func @dynamic
// CHECK: linalg.generic
// CHECK: arith.xori {{.*}} : i32
// CHECK: arith.cmpi sle, {{.*}} : i32
// CHECK-COUNT-2: arith.subi {{.*}} : i32
func.func @dynamic(%a: !T, %b: !T) -> (!T, tensor<?x3xi1>, !T) {
  %zero = arith.xori %a, %a : !T
  %true = arith.cmpi sle, %a, %a : !T
  %difference = arith.subi %a, %b : !T
  %negated = arith.subi %difference, %a : !T
  return %zero, %true, %negated : !T, tensor<?x3xi1>, !T
}

// CHECK-LABEL: func @left_alone
// CHECK-NOT: linalg.generic
func.func @left_alone(%static: tensor<3xi32>, %a: !T, %n: index) -> (tensor<3xi32>, !T, index) {
  %zero = arith.xori %static, %static : tensor<3xi32>
  %twice = arith.addi %a, %a : !T
  %none = arith.subi %n, %n : index
  return %zero, %twice, %none : tensor<3xi32>, !T, index
}

// CHECK-LABEL: func @writes_the_wanted_layout
func.func @writes_the_wanted_layout(%a: !T, %b: !T) -> tensor<3x?xi32> {
  %difference = arith.subi %a, %b : !T
  %y = ein.transpose %difference axes [1, 0] : (!T) -> tensor<3x?xi32>
  return %y : tensor<3x?xi32>
}

#same = affine_map<(i, j) -> (i, j)>
func.func @other_generic(%a: !T, %b: !T) -> !T {
  %y = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : !T, !T) outs(%a : !T) {
  ^bb0(%first: i32, %second: i32, %out: i32):
    %swapped = arith.subi %second, %first : i32
    linalg.yield %swapped : i32
  } -> !T
  return %y : !T
}
