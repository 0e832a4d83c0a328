// RUN: my-opt %s --ein-expand-affine --ein-expand-complex --ein-expand-arith | FileCheck %s

// The sum is rounded to bf16, and widened again, before the subtraction.
// CHECK-LABEL: func @rounds_each_op
// CHECK: arith.addf {{.*}} : f32
// CHECK: arith.trunci {{.*}} : i32 to i16
// CHECK: arith.extui {{.*}} : i16 to i32
// CHECK: arith.subf {{.*}} : f32
func.func @rounds_each_op(%x: bf16, %y: bf16) -> bf16 {
  %sum = arith.addf %x, %y : bf16
  %difference = arith.subf %sum, %y : bf16
  return %difference : bf16
}

// CHECK-LABEL: func @cancels_nothing
// CHECK-COUNT-2: arith.addf
// CHECK-COUNT-2: arith.subf
func.func @cancels_nothing(%x: complex<f32>, %y: complex<f32>) -> complex<f32> {
  %sum = complex.add %x, %y : complex<f32>
  %difference = complex.sub %sum, %y : complex<f32>
  return %difference : complex<f32>
}

// LLVM's own maximum orders -0 before 0, which upstream's expansion does not.
// CHECK-LABEL: func @what_llvm_has
// CHECK-NEXT: arith.maximumf
// CHECK-NOT: arith.floordivsi
func.func @what_llvm_has(%x: f32, %y: f32, %m: i32, %n: i32) -> (f32, i32) {
  %most = arith.maximumf %x, %y : f32
  %quotient = arith.floordivsi %m, %n : i32
  return %most, %quotient : f32, i32
}

// CHECK-LABEL: func @affine
// CHECK-NOT: affine.
// CHECK: arith.muli
func.func @affine(%i: index) -> index {
  %y = affine.apply affine_map<(i) -> (i * 3)>(%i)
  return %y : index
}
