// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-plans="cpu=znver4 precision=bf16" | FileCheck %s
// RUN: my-opt %s --ein-to-plans="cpu=haswell precision=bf16" | FileCheck %s --check-prefix=WIDE

// A computed factor is stored as `bf16` where the CPU multiplies those, and
// otherwise as the `f32` that its products need.
// CHECK: math.tanh
// CHECK: einrt.write {{.*}} : bf16
// CHECK: einrt.read {{.*}} : f32 of bf16
// CHECK: by "vdpbf16ps"
// WIDE: math.tanh
// WIDE-NEXT: arith.truncf
// WIDE-NEXT: arith.extf
// WIDE-NEXT: einrt.write {{.*}} : f32
!m = tensor<64x64xf32>
func.func @shared(%a: !m, %b: !m, %c: !m) -> (!m, !m) {
  %x = math.tanh %a : !m
  %y = ein.einsum "ik,kj->ij" %x, %b : (!m, !m) -> !m
  %z = ein.einsum "ik,kj->ij" %x, %c : (!m, !m) -> !m
  return %y, %z : !m, !m
}
