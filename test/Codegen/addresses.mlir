// REQUIRES: target-x86
// RUN: einc compile %s -o %t.o --threads 2 --cpu x86-64-v4 && llvm-objdump -d %t.o | FileCheck %s

// The loop of a tall tile that reads its rows in place reloads no pointer.

// CHECK: vfmadd231ps
// CHECK-NOT: (%rsp)
// CHECK: {{[[:space:]]j[a-z]+[[:space:]]}}

func.func @main(%a: tensor<56x52x52x56xf32>, %b: tensor<52x52x52x56xf32>) -> tensor<52x52x52x56xf32> {
  %y = ein.einsum "fbea,cedf->dcba" %a, %b
      : (tensor<56x52x52x56xf32>, tensor<52x52x52x56xf32>) -> tensor<52x52x52x56xf32>
  return %y : tensor<52x52x52x56xf32>
}
