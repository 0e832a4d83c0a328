// A sanitized plugin cannot be loaded into a tool that is not.
// UNSUPPORTED: sanitize
// RUN: mlir-opt %s --load-dialect-plugin=%{plugin} --canonicalize | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%{plugin} --load-pass-plugin=%{plugin} \
// RUN:   --pass-pipeline='builtin.module(ein-optimize)' | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%{plugin} --load-pass-plugin=%{plugin} \
// RUN:   --pass-pipeline='builtin.module(ein-to-llvm)' | FileCheck %s --check-prefix=LLVM

// CHECK: ein.einsum "ji->i" %arg0
// LLVM: llvm.func @column_sums
func.func @column_sums(%x: tensor<?x3xf32>) -> tensor<3xf32> {
  %t = ein.transpose %x axes [1, 0] : (tensor<?x3xf32>) -> tensor<3x?xf32>
  %y = ein.einsum "ij->i" %t : (tensor<3x?xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
