// REQUIRES: target-x86

// These checks pin how the planner divides work on a server of 128 cores.

// RUN: my-opt %s --ein-to-plans=threads=128 | FileCheck %s
// RUN: my-opt %s --ein-to-plans='threads=128 cpu=znver4:cores=128:cores-per-level3=1' \
// RUN:   | FileCheck %s --check-prefix=APART --implicit-check-not='share ='
// RUN: my-opt %s --ein-to-plans | FileCheck %s --check-prefix=ANY

!Large = tensor<2048x2048xf32>
!Small = tensor<64x64xf32>
!Tall = tensor<200000x32xf32>

module attributes {einrt.machine = "znver4:cores=128"} {
  // Tasks form a grid, so that no thread reads the whole of a factor.
  // CHECK-LABEL: einrt.nest () -> (2048, 2048, 2048)
  // CHECK: tasks = {bounds = [{{[1-9][0-9]?[0-9]?}}, {{[1-9][0-9]?[0-9]?}}, 0]{{.*}} threads = 128}
  func.func @grid(%a: !Large, %b: !Large) -> !Large {
    %y = ein.einsum "ik,kj->ij" %a, %b : (!Large, !Large) -> !Large
    return %y : !Large
  }

  // Threads pack transposed factors together, unless they share no L3 cache.
  // CHECK-LABEL: einrt.nest () -> (600, 600, 1000)
  // CHECK: share = {bytes_per_thread = 1048576
  // APART: einrt.nest () -> (600, 600, 1000)
  func.func @shared(%a: tensor<1000x600xf32>, %b: tensor<600x1000xf32>) -> tensor<600x600xf32> {
    %y = ein.einsum "ki,jk->ij" %a, %b : (tensor<1000x600xf32>, tensor<600x1000xf32>) -> tensor<600x600xf32>
    return %y : tensor<600x600xf32>
  }

  // A long sum has a piece for each thread. Without a number of threads, each call decides.
  // CHECK-LABEL: einrt.nest () -> (32, 32, 200000)
  // CHECK: split = {
  // CHECK: pieces = 128
  // ANY-LABEL: einrt.nest () -> (32, 32, 200000)
  // ANY: min_indices = {{[1-9]}}
  func.func @split(%a: !Tall, %b: !Tall) -> tensor<32x32xf32> {
    %y = ein.einsum "ki,kj->ij" %a, %b : (!Tall, !Tall) -> tensor<32x32xf32>
    return %y : tensor<32x32xf32>
  }

  // Small work stays on one thread.
  // CHECK-LABEL: einrt.nest () -> (64, 64, 64)
  // CHECK: tasks = {
  // CHECK-NOT: threads
  func.func @small(%a: !Small, %b: !Small) -> !Small {
    %y = ein.einsum "ik,kj->ij" %a, %b : (!Small, !Small) -> !Small
    return %y : !Small
  }
}
