// REQUIRES: target-x86
// DEFINE: %{assemble} = mlir-translate --mlir-to-llvmir | llc -mtriple=x86_64 -mcpu=x86-64-v4
// RUN: my-opt %s --ein-lower-to-llvm=cpu=x86-64-v4 | %{assemble} | FileCheck %s
// RUN: my-opt %s --convert-to-llvm | %{assemble} | FileCheck %s --check-prefix=UPSTREAM
// RUN: my-opt %s --ein-lower-to-llvm=cpu=x86-64-v3 | FileCheck %s --check-prefix=WITHOUT

// WITHOUT-NOT: fake.use

// Upstream writes four bytes where the mask asks for one.
// UPSTREAM: {{vmovss|vmovd}} %xmm{{.*}}, (%rdi)
// CHECK: {{movb|vpextrb}} {{.*}}, (%rdi)
func.func @first_byte(%address: !llvm.ptr, %x: vector<16xi32>) {
  %mask = arith.constant dense<[1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]> : vector<16xi1>
  %bytes = arith.trunci %x : vector<16xi32> to vector<16xi8>
  llvm.intr.masked.store %bytes, %address, %mask {alignment = 1 : i32}
      : vector<16xi8>, vector<16xi1> into !llvm.ptr
  return
}

// No truncation merges into a store of `f32`, which stays as it is.
// CHECK-LABEL: floats:
// CHECK-NOT: fake_use
func.func @floats(%address: !llvm.ptr, %x: vector<16xf32>, %mask: vector<16xi1>) {
  llvm.intr.masked.store %x, %address, %mask {alignment = 4 : i32}
      : vector<16xf32>, vector<16xi1> into !llvm.ptr
  return
}
