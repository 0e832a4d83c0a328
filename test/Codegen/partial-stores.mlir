// REQUIRES: target-x86
// DEFINE: %{lower} = my-opt %s --split-input-file --ein-to-kernels
// RUN: %{lower}="cpu=x86-64-v3 threads=1" | FileCheck %s --check-prefix=PIECES --implicit-check-not=masked.store
// RUN: %{lower}="cpu=x86-64-v4 threads=1" | FileCheck %s --check-prefix=MASKS

// Without mask registers, a row of five is stored as four elements and one.
// PIECES-LABEL: @five
// PIECES: llvm.store {{.*}} vector<4xf32>
// PIECES-NOT: llvm.store {{.*}} vector<2xf32>
// PIECES: llvm.store {{.*}} vector<1xf32>
// MASKS-LABEL: @five
// MASKS: masked.store
func.func @five(%x: tensor<5xf32>) -> tensor<5xf32> {
  %y = arith.negf %x : tensor<5xf32>
  return %y : tensor<5xf32>
}

// -----

// PIECES-LABEL: @any
// PIECES: llvm.store {{.*}} vector<4xf32>
// PIECES: llvm.store {{.*}} vector<2xf32>
// PIECES: llvm.store {{.*}} vector<1xf32>
// MASKS-LABEL: @any
// MASKS: masked.store
func.func @any(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.negf %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
