// RUN: einc run %s | FileCheck %s
// RUN: einc run %s --no-optimize | FileCheck %s
// RUN: my-opt %s --convert-scf-to-cf | FileCheck %s --check-prefix=UPSTREAM

// UPSTREAM: %[[NEXT:.*]] = arith.addi %{{.*}}, %c5_i8 : i8
// UPSTREAM-NEXT: cf.br ^bb1(%[[NEXT]],

// Each result is the sum of the counter's values.
// CHECK: {{^}}245
// CHECK: {{^}}450
func.func @main() -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %c5 = arith.constant 5 : i8
  %c120 = arith.constant 120 : i8
  %c127 = arith.constant 127 : i8
  %signed = scf.for %i = %c120 to %c127 step %c5 iter_args(%total = %zero) -> i32 : i8 {
    %wide = arith.extsi %i : i8 to i32
    %sum = arith.addi %total, %wide : i32
    scf.yield %sum : i32
  }
  %c50 = arith.constant 50 : i8
  %c200 = arith.constant 200 : i8
  %c255 = arith.constant 255 : i8
  %unsigned = scf.for unsigned %i = %c200 to %c255 step %c50 iter_args(%total = %zero) -> i32 : i8 {
    %wide = arith.extui %i : i8 to i32
    %sum = arith.addi %total, %wide : i32
    scf.yield %sum : i32
  }
  return %signed, %unsigned : i32, i32
}
