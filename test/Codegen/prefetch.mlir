// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-kernels="cpu=x86-64-v4 threads=1" --split-input-file | FileCheck %s

// CHECK-LABEL: func @rows_from_memory
// CHECK: %[[LINE:.*]] = llvm.load {{.*}} -> !llvm.ptr
// CHECK-NEXT: "llvm.intr.prefetch"(%[[LINE]]) {{.*}} hint = 2
func.func @rows_from_memory(%a: tensor<4000x600xf32>, %b: tensor<600x256xf32>) -> tensor<4000x256xf32> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<4000x600xf32>, tensor<600x256xf32>) -> tensor<4000x256xf32>
  return %y : tensor<4000x256xf32>
}

// -----

// CHECK-LABEL: func @columns_from_memory
// CHECK: "llvm.intr.prefetch"{{.*}} hint = 2
func.func @columns_from_memory(%a: tensor<96x600xf32>, %b: tensor<600x4096xf32>) -> tensor<96x4096xf32> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<96x600xf32>, tensor<600x4096xf32>) -> tensor<96x4096xf32>
  return %y : tensor<96x4096xf32>
}

// -----

// CHECK-LABEL: func @factors_in_cache
// CHECK-NOT: hint = 2
func.func @factors_in_cache(%a: tensor<600x600xf32>, %b: tensor<600x256xf32>) -> tensor<600x256xf32> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<600x600xf32>, tensor<600x256xf32>) -> tensor<600x256xf32>
  return %y : tensor<600x256xf32>
}

// -----

// CHECK-LABEL: func @no_time_to_hide_a_fetch
// CHECK-NOT: hint = 2
func.func @no_time_to_hide_a_fetch(%a: tensor<4096x2048xf32>, %b: tensor<2048xf32>) -> tensor<4096xf32> {
  %y = ein.einsum "ij,j->i" %a, %b : (tensor<4096x2048xf32>, tensor<2048xf32>) -> tensor<4096xf32>
  return %y : tensor<4096xf32>
}

// -----

// CHECK-LABEL: func @large_outer_product
// CHECK: "llvm.intr.prefetch"
func.func @large_outer_product(%a: tensor<2000xf32>, %b: tensor<2000xf32>) -> tensor<2000x2000xf32> {
  %y = ein.einsum "i,j->ij" %a, %b : (tensor<2000xf32>, tensor<2000xf32>) -> tensor<2000x2000xf32>
  return %y : tensor<2000x2000xf32>
}

// -----

// CHECK-LABEL: func @as_much_read_as_written
// CHECK-NOT: llvm.intr.prefetch
func.func @as_much_read_as_written(%a: tensor<2000x2000xf32>, %b: tensor<2000xf32>) -> tensor<2000x2000xf32> {
  %y = ein.einsum "ij,j->ij" %a, %b : (tensor<2000x2000xf32>, tensor<2000xf32>) -> tensor<2000x2000xf32>
  return %y : tensor<2000x2000xf32>
}

// -----

// CHECK-LABEL: func @large_transpose
// CHECK-COUNT-16: "llvm.intr.prefetch"
func.func @large_transpose(%a: tensor<2000x2000xf32>) -> tensor<2000x2000xf32> {
  %y = ein.einsum "ij->ji" %a : (tensor<2000x2000xf32>) -> tensor<2000x2000xf32>
  return %y : tensor<2000x2000xf32>
}

// -----

// CHECK-LABEL: func @small_transpose
// CHECK-NOT: llvm.intr.prefetch
func.func @small_transpose(%a: tensor<200x200xf32>) -> tensor<200x200xf32> {
  %y = ein.einsum "ij->ji" %a : (tensor<200x200xf32>) -> tensor<200x200xf32>
  return %y : tensor<200x200xf32>
}

// -----

// CHECK-LABEL: func @short_dots_in_turn
// CHECK-COUNT-16: = scf.for {{.*}} -> (vector<16xf32>) {
func.func @short_dots_in_turn(%a: tensor<50000x80xf32>, %b: tensor<50000x80xf32>) -> tensor<50000xf32> {
  %y = ein.einsum "ij,ij->i" %a, %b : (tensor<50000x80xf32>, tensor<50000x80xf32>) -> tensor<50000xf32>
  return %y : tensor<50000xf32>
}

// -----

// CHECK-LABEL: func @long_dots_together
// CHECK: :16 = scf.for
// CHECK-NOT: llvm.intr.prefetch
func.func @long_dots_together(%a: tensor<4096x1024xf32>, %b: tensor<4096x1024xf32>) -> tensor<4096xf32> {
  %y = ein.einsum "ij,ij->i" %a, %b : (tensor<4096x1024xf32>, tensor<4096x1024xf32>) -> tensor<4096xf32>
  return %y : tensor<4096xf32>
}

// -----

// CHECK-LABEL: func @dots_with_a_shared_vector_together
// CHECK: :16 = scf.for
// CHECK-COUNT-16: "llvm.intr.prefetch"
func.func @dots_with_a_shared_vector_together(%a: tensor<50000x80xf32>, %b: tensor<80xf32>) -> tensor<50000xf32> {
  %y = ein.einsum "ij,j->i" %a, %b : (tensor<50000x80xf32>, tensor<80xf32>) -> tensor<50000xf32>
  return %y : tensor<50000xf32>
}
