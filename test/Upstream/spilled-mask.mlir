// REQUIRES: target-x86
// DEFINE: %{assemble} = mlir-translate --mlir-to-llvmir | llc -mtriple=x86_64 -mcpu=x86-64-v4
// RUN: my-opt %s --ein-lower-to-llvm=cpu=x86-64-v4 | %{assemble} | FileCheck %s
// RUN: my-opt %s --convert-to-llvm | %{assemble} | FileCheck %s --check-prefix=UPSTREAM
// RUN: sed 's/vector<8x/vector<5x/g; s/ i8/ i5/' %s | my-opt --ein-lower-to-llvm=cpu=x86-64-v4 \
// RUN:   | %{assemble} | FileCheck %s --check-prefix=FIVE

// FIVE: vmovdqu8 -11(%rdi)
// FIVE: vmovdqu8 {{.*}}, -11(%rsi)

// The upper half of the mask register comes from the second byte of an integer. Upstream never
// clears it, and moves 16 bytes under it.
// UPSTREAM: kmovd
// UPSTREAM-NOT: {{kmovb|kshift|kunpck}}
// UPSTREAM: vmovdqu8 (%rdi)
// UPSTREAM-NOT: {{kmovb|kshift|kunpck}}
// UPSTREAM: vmovdqu8 {{.*}}, (%rsi)

// CHECK: {{kshift|kunpck}}
// CHECK: vmovdqu8 -8(%rdi)
// CHECK: vmovdqu8 {{.*}}, -8(%rsi)
func.func @copy(%source: !llvm.ptr, %target: !llvm.ptr, %word: i32, %repeats: !llvm.ptr) {
  %bits = arith.trunci %word : i32 to i8
  %mask = llvm.bitcast %bits : i8 to vector<8xi1>
  %zeros = arith.constant dense<0> : vector<8xi8>
  %wide = arith.constant dense<0> : vector<8xi64>
  cf.br ^loop
^loop:
  llvm.inline_asm has_side_effects "", "~{k0},~{k1},~{k2},~{k3},~{k4},~{k5},~{k6},~{k7}" : () -> ()
  llvm.intr.masked.store %wide, %repeats, %mask {alignment = 8 : i32}
      : vector<8xi64>, vector<8xi1> into !llvm.ptr
  %bytes = llvm.intr.masked.load %source, %mask, %zeros {alignment = 1 : i32}
      : (!llvm.ptr, vector<8xi1>, vector<8xi8>) -> vector<8xi8>
  llvm.intr.masked.store %bytes, %target, %mask {alignment = 1 : i32}
      : vector<8xi8>, vector<8xi1> into !llvm.ptr
  %again = llvm.load volatile %repeats : !llvm.ptr -> i1
  cf.cond_br %again, ^loop, ^end
^end:
  return
}

// Four bytes stay where they are, since LLVM clears the rest of their mask by shifts.
// CHECK-LABEL: four:
// CHECK: vmovdqu8 {{.*}}, (%rdi)
func.func @four(%target: !llvm.ptr, %bytes: vector<4xi8>, %mask: vector<4xi1>) {
  llvm.intr.masked.store %bytes, %target, %mask {alignment = 1 : i32}
      : vector<4xi8>, vector<4xi1> into !llvm.ptr
  return
}
