// RUN: my-opt %s --ein-canonicalize | FileCheck %s

// CHECK-LABEL: func @loop_whose_shape_grows
// CHECK-NOT: ein.squeeze
// CHECK: scf.for {{.*}} -> (tensor<?xf32>)
func.func @loop_whose_shape_grows(%x: tensor<3xf32>, %count: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = ein.squeeze %x axes [] : (tensor<3xf32>) -> tensor<?xf32>
  %y = scf.for %i = %c0 to %count step %c1 iter_args(%v = %start) -> tensor<?xf32> {
    %twice = tensor.concat dim(0) %v, %v : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %twice : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

// CHECK-LABEL: func @zero_of_a_dynamic_shape
// CHECK-NEXT: arith.xori %arg0, %arg0
func.func @zero_of_a_dynamic_shape(%x: tensor<?xi32>) -> tensor<?xi32> {
  %y = arith.xori %x, %x : tensor<?xi32>
  return %y : tensor<?xi32>
}

// CHECK-LABEL: func @trivial_loops
// CHECK: %[[ONCE:.*]] = arith.addi %arg0, %c-100_i8
// CHECK: %[[TWICE:.*]] = scf.for
// CHECK-NOT: scf.for
// CHECK: return %arg0, %[[ONCE]], %[[TWICE]]
func.func @trivial_loops(%x: i8) -> (i8, i8, i8) {
  %low = arith.constant -100 : i8
  %zero = arith.constant 0 : i8
  %high = arith.constant 100 : i8
  %never = scf.for unsigned %i = %low to %high step %high iter_args(%y = %x) -> i8 : i8 {
    %sum = arith.addi %y, %i : i8
    scf.yield %sum : i8
  }
  %once = scf.for %i = %low to %zero step %high iter_args(%y = %x) -> i8 : i8 {
    %sum = arith.addi %y, %i : i8
    scf.yield %sum : i8
  }
  %twice = scf.for %i = %low to %high step %high iter_args(%y = %x) -> i8 : i8 {
    %sum = arith.addi %y, %i : i8
    scf.yield %sum : i8
  }
  return %never, %once, %twice : i8, i8, i8
}
