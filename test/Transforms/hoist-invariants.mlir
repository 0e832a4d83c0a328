// RUN: my-opt %s --ein-hoist-invariants | FileCheck %s
// RUN: my-opt %s --ein-optimize | FileCheck %s --check-prefix=CHECKS
// RUN: my-opt %s --loop-invariant-code-motion | FileCheck %s --check-prefix=UPSTREAM

!M = tensor<8x8xf32>
!D = tensor<?x?xf32>

// Work leaves both loops, which are sure to run. So does a value that they only pass on.
// CHECK-LABEL: func @nested
// CHECK-NOT: scf.
// CHECK: ein.einsum "ik,kj->ij" %arg0, %arg0
// CHECK-NEXT: math.tanh
// CHECK-NEXT: scf.for
// CHECK-NOT: math.tanh
// CHECK: ein.einsum "ij,jk->ik"
func.func @nested(%a: !M, %x: !M) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %r = scf.for %i = %c0 to %c9 step %c1 iter_args(%outer = %x) -> !M {
    %s:2 = scf.for %j = %c0 to %c9 step %c1 iter_args(%h = %outer, %b = %a) -> (!M, !M) {
      %w = ein.einsum "ik,kj->ij" %a, %b : (!M, !M) -> !M
      %u = math.tanh %w : !M
      %y = ein.einsum "ij,jk->ik" %u, %h : (!M, !M) -> !M
      scf.yield %y, %b : !M, !M
    }
    scf.yield %s#0 : !M
  }
  return %r : !M
}

// An op that may fail runs, and is checked, only if the loop runs. Upstream's pass moves only the other.
// CHECKS-LABEL: func @guarded
// CHECKS-NOT: einrt.assert
// CHECKS: %[[RUNS:.*]] = arith.cmpi sgt, %arg3
// CHECKS: scf.if %[[RUNS]]
// CHECKS: einrt.assert
// CHECKS: ein.einsum
// CHECKS: } else {
// CHECKS-NOT: ein
// CHECKS: scf.for
// CHECKS-NOT: ein
// CHECKS: return
// UPSTREAM-LABEL: func @guarded
// UPSTREAM: ein.einsum "ij->"
// UPSTREAM-NOT: ein.einsum
// UPSTREAM: scf.for
// UPSTREAM-NEXT: ein.einsum "ik,kj->"
func.func @guarded(%a: !D, %b: !D, %x: tensor<f32>, %n: index) -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> tensor<f32> {
    %w = ein.einsum "ik,kj->" %a, %b : (!D, !D) -> tensor<f32>
    %v = ein.einsum "ij->" %a : (!D) -> tensor<f32>
    %y = math.fma %h, %w, %v : tensor<f32>
    scf.yield %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// Work leaves two loops that may not run, under the conditions of both.
// CHECK-LABEL: func @nested_guards
// CHECK: scf.if
// CHECK: scf.if
// CHECK-NEXT: ein.einsum
// CHECK: scf.for
// CHECK-NOT: ein.einsum
func.func @nested_guards(%a: !M, %x: !M, %first: index, %m: index, %n: index, %step: index) -> !M {
  %r = scf.for %i = %first to %m step %step iter_args(%outer = %x) -> !M {
    %s = scf.for %j = %first to %n step %step iter_args(%h = %outer) -> !M {
      %w = ein.einsum "ik,kj->ij" %a, %a : (!M, !M) -> !M
      %y = arith.addf %w, %h : !M
      scf.yield %y : !M
    }
    scf.yield %s : !M
  }
  return %r : !M
}

// An op that may fail stays behind a print. One that cannot fail overtakes it.
// CHECK-LABEL: func @after_print
// CHECK: ein.einsum "ij->"
// CHECK-NOT: ein.einsum
// CHECK: scf.for
// CHECK-NEXT: vector.print
// CHECK-NEXT: ein.einsum "ik,kj->"
func.func @after_print(%a: !D, %b: !D, %x: tensor<f32>, %n: index) -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> tensor<f32> {
    vector.print %i : index
    %w = ein.einsum "ik,kj->" %a, %b : (!D, !D) -> tensor<f32>
    %v = ein.einsum "ij->" %a : (!D) -> tensor<f32>
    %y = math.fma %h, %w, %v : tensor<f32>
    scf.yield %y : tensor<f32>
  }
  return %r : tensor<f32>
}

// The guard of a `while` is its condition on the initial values.
// CHECK-LABEL: func @while
// CHECK-NEXT: %[[RUNS:.*]] = arith.cmpi ne, %arg2, %arg3
// CHECK-NEXT: scf.if %[[RUNS]]
// CHECK-NEXT: ein.einsum "ik,kj->ij" %arg0, %arg0
// CHECK: } else {
// CHECK: scf.while
// CHECK-NOT: ein.einsum
func.func @while(%a: !M, %x: !M, %first: i32, %end: i32) -> !M {
  %r:3 = scf.while (%b = %a, %h = %x, %i = %first) : (!M, !M, i32) -> (!M, !M, i32) {
    %goes = arith.cmpi ne, %i, %end : i32
    scf.condition(%goes) %b, %h, %i : !M, !M, i32
  } do {
  ^bb0(%b: !M, %h: !M, %i: i32):
    %w = ein.einsum "ik,kj->ij" %b, %b : (!M, !M) -> !M
    %y = arith.addf %h, %w : !M
    %next = arith.addi %i, %i : i32
    scf.yield %b, %y, %next : !M, !M, i32
  }
  return %r#1 : !M
}

// A tensor that each iteration overwrites would have to be copied.
// CHECK-LABEL: func @destination
// CHECK-NOT: scf.if
// CHECK: scf.for
// CHECK-NEXT: math.exp
func.func @destination(%a: !M, %x: !M, %n: index) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !M {
    %bias = math.exp %a : !M
    %y = linalg.matmul ins(%h, %a : !M, !M) outs(%bias : !M) -> !M
    scf.yield %y : !M
  }
  return %r : !M
}
