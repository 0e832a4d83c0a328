// RUN: my-opt %s --ein-shield-integer-ops | FileCheck %s
// RUN: my-opt %s --ein-optimize | my-opt | FileCheck %s --check-prefix=VALID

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
