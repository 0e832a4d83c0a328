// REQUIRES: target-x86, target-aarch64
// DEFINE: %{emit} = my-opt %s --ein-to-kernels
// RUN: my-opt %s --ein-to-plans=cpu=znver4 | my-opt | FileCheck %s
// RUN: my-opt %s --ein-to-plans=cpu=haswell | FileCheck %s --check-prefix=PLAIN
// RUN: %{emit}=cpu=znver4 | FileCheck %s --check-prefix=X86
// RUN: %{emit}=cpu=neoverse-v1 | FileCheck %s --check-prefix=ARM

// PLAIN-NOT: by "{{dot|vdp}}
// X86: llvm.call_intrinsic "llvm.x86.avx512bf16.dpbf16ps.512"
// ARM: llvm.call_intrinsic "llvm.aarch64.neon.bfdot"

// A sum of odd length keeps its plain update.
// CHECK: einrt.nest {{.*}}63
// CHECK: einrt.sum {{.*}} by "fma" : f32
func.func @odd(%a: tensor<24x63xbf16>, %b: tensor<63x64xbf16>) -> tensor<24x64xbf16> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<24x63xbf16>, tensor<63x64xbf16>) -> tensor<24x64xbf16>
  return %y : tensor<24x64xbf16>
}

// The rows are read as words, and the columns are gathered into words.
// CHECK: einrt.read {{.*}} : f32 of bf16
// CHECK-COUNT-2: einrt.read {{.*}} : bf16
// CHECK: einrt.sum {{.*}} by "vdpbf16ps" : f32
func.func @even(%a: tensor<24x64xbf16>, %b: tensor<64x64xbf16>) -> tensor<24x64xbf16> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<24x64xbf16>, tensor<64x64xbf16>) -> tensor<24x64xbf16>
  return %y : tensor<24x64xbf16>
}

// A convolution takes in the widening of its filter, and still gets a kernel.
// CHECK: einrt.sum {{.*}} by "vdpbf16ps" : f32
// PLAIN-NOT: linalg.generic
func.func @filter(%x: tensor<?x8xbf16>, %w: tensor<3x8x32xbf16>, %y: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %image = arith.extf %x : tensor<?x8xbf16> to tensor<?x8xf32>
  %filter = arith.extf %w : tensor<3x8x32xbf16> to tensor<3x8x32xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(p, f, c, t) -> (p + t, c)>, affine_map<(p, f, c, t) -> (t, c, f)>,
                       affine_map<(p, f, c, t) -> (p, f)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%image, %filter : tensor<?x8xf32>, tensor<3x8x32xf32>) outs(%y : tensor<?x32xf32>) {
  ^bb0(%a: f32, %b: f32, %total: f32):
    %term = arith.mulf %a, %b : f32
    %sum = arith.addf %total, %term : f32
    linalg.yield %sum : f32
  } -> tensor<?x32xf32>
  return %r : tensor<?x32xf32>
}
