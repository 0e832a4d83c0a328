// One contraction goes through each pass, gets another plan, and runs.
// REQUIRES: x86_64

// RUN: my-opt %s --ein-to-buffers --ein-form-kernels=cpu=x86-64-v2 -o %t.formed
// RUN: FileCheck %s --check-prefix=FORMED --implicit-check-not=linalg. < %t.formed
// FORMED: einrt.call @product(
// FORMED: einrt.nest () -> (5, 8, 3)
// FORMED: einrt.read constant %{{.*}} at (d0, d1, d2) -> (d1 * 3 + d2)
// FORMED: einrt.sum "add" identity(0.000000e+00 : f32) over [2]
// FORMED-NOT: plan

// RUN: not my-opt %t.formed --ein-emit-kernels 2>&1 | FileCheck %s --check-prefix=UNPLANNED
// UNPLANNED: error: 'einrt.kernel' op has no plan

// RUN: my-opt %t.formed --ein-pack-weights=cpu=x86-64-v2 -o %t.packed
// RUN: FileCheck %s --check-prefix=PACKED --implicit-check-not=@product < %t.packed
// PACKED: memref.get_global @packed
// PACKED: einrt.read constant %{{.*}} at (d0, d1, d2) -> (d1 + d2 * 8)

// RUN: my-opt %t.packed --ein-plan-kernels='cpu=x86-64-v2 threads=1' -o %t.planned
// RUN: FileCheck %s --check-prefix=PLANNED < %t.planned
// PLANNED: plan #einrt.plan<product {
// PLANNED: rows = 5

// Planning again changes nothing, and the plan survives the generic form.
// RUN: sed 's/rows = 5/rows = 2/' %t.planned > %t.edited
// RUN: my-opt %t.edited --ein-plan-kernels --mlir-print-op-generic | my-opt | diff - %t.edited

// RUN: my-opt %t.edited --ein-emit-kernels='cpu=x86-64-v2 remarks' 2>&1 | FileCheck %s --check-prefix=EMITTED
// EMITTED: remark: kernel: matrix product; {{.*}}; tile 2x2
// EMITTED: einrt.launch serial @packed_product
// EMITTED-NOT: einrt.kernel @

// RUN: my-opt %t.edited --ein-plans-to-llvm=cpu=x86-64-v2 | %{run} | FileCheck %s

// An empty plan is scalar code, and one that is written by hand may use any loop for anything.
// DEFINE: %{fields} =
// DEFINE: %{replan} = sed '/} plan #einrt/,/^  }>/c} plan #einrt.plan<product {%{fields}}>' %t.planned
// RUN: %{replan} | my-opt --ein-plans-to-llvm | %{run} | FileCheck %s
// REDEFINE: %{fields} = blocks = [2, 3, 2], pack_lhs = {layout = [[2], [0]]}, sum_buffer = {layout = [[1, 0]]}, \
// REDEFINE:   tile = {lanes = {loop = 2, step = 2}, columns = 2, column_loop = 1}, tasks = {bounds = [4, 0, 0], threads = 2}
// RUN: %{replan} | my-opt --ein-plans-to-llvm | %{run} | FileCheck %s

// A planned kernel in the program pins its plan, unless the program has no such kernel.
// RUN: sed -n '/einrt.kernel/,/^  }>/p' %t.edited > %t.kernel && cat %s %t.kernel > %t.pinned
// RUN: my-opt %t.pinned --ein-to-plans='cpu=x86-64-v2 threads=1' | FileCheck %s --check-prefix=PINNED
// PINNED: rows = 2
// PINNED-NOT: einrt.kernel
// RUN: sed 's/(5, 8, 3)/(6, 8, 3)/' %t.pinned | my-opt --ein-to-plans=cpu=x86-64-v2 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: warning: the program has no kernel like @packed_product

// RUN: my-opt %t.packed --ein-plan-kernels='candidate=2 remarks' 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: remark: candidate 2 for @packed_product should take {{[0-9]+}} cycles

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %x = arith.constant dense<[[1., 0., 0.], [0., 1., 0.], [0., 0., 1.], [1., 1., 1.], [1., -1., 2.]]> : tensor<5x3xf32>
  %w = arith.constant dense<[[1., 2., 3.], [4., 5., 6.], [7., 8., 9.], [10., 11., 12.],
                             [13., 14., 15.], [16., 17., 18.], [19., 20., 21.], [22., 23., 24.]]> : tensor<8x3xf32>
  %y = ein.einsum "ik,jk->ij" %x, %w : (tensor<5x3xf32>, tensor<8x3xf32>) -> tensor<*xf32>
  // CHECK: [1, 4, 7, 10, 13, 16, 19, 22]
  // CHECK-NEXT: [2, 5, 8, 11, 14, 17, 20, 23]
  // CHECK-NEXT: [3, 6, 9, 12, 15, 18, 21, 24]
  // CHECK-NEXT: [6, 15, 24, 33, 42, 51, 60, 69]
  // CHECK-NEXT: [5, 11, 17, 23, 29, 35, 41, 47]
  call @printMemrefF32(%y) : (tensor<*xf32>) -> ()
  return
}
