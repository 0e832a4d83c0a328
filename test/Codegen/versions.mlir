// RUN: my-opt %s -split-input-file --ein-to-buffers --ein-form-kernels=cpu=x86-64-v4 \
// RUN:   --ein-version-kernels=cpu=x86-64-v4 | FileCheck %s

// One or two rows would leave most of a tile idle.
// CHECK-LABEL: func @few_rows
// CHECK-COUNT-2: einrt.call
// CHECK-NOT: einrt.call
// CHECK: einrt.kernel @product({{.*}}likely = 128{{.*}} if
// CHECK: einrt.kernel @product_0({{.*}}sizes [#einrt.size<likely = 1{{[,>]}}{{.*}} if
func.func @few_rows(%a: tensor<?x256xf32>, %b: tensor<256x256xf32>) -> tensor<?x256xf32> {
  %y = ein.einsum "ik,kj->ij" %a, %b : (tensor<?x256xf32>, tensor<256x256xf32>) -> tensor<?x256xf32>
  return %y : tensor<?x256xf32>
}

// -----

// CHECK-LABEL: func @longer_than_its_hint
// CHECK: einrt.kernel @reduction({{.*}}likely = 3
// CHECK: einrt.kernel @reduction_0({{.*}}likely = 128
func.func @longer_than_its_hint(%a: tensor<500x?xf32> {ein.size_hint = array<i64: 500, 3>})
    -> tensor<500xf32> {
  %y = ein.einsum "ij->i" %a : (tensor<500x?xf32>) -> tensor<500xf32>
  return %y : tensor<500xf32>
}

// -----

// The extent of the batch does not matter to the tile.
// CHECK-LABEL: func @only_the_batch
// CHECK: einrt.call
// CHECK-NOT: einrt.call
func.func @only_the_batch(%a: tensor<?x64x64xf32>) -> tensor<?x64x64xf32> {
  %y = ein.einsum "bik,bkj->bij" %a, %a : (tensor<?x64x64xf32>, tensor<?x64x64xf32>) -> tensor<?x64x64xf32>
  return %y : tensor<?x64x64xf32>
}

// -----

// A decoder has many keys, and often one query.
// CHECK-LABEL: func @one_query
// CHECK-COUNT-2: einrt.call @chain
// CHECK-NOT: einrt.call
// CHECK-LABEL: func @as_many_keys_as_queries
// CHECK: einrt.call @chain
// CHECK-NOT: einrt.call
// CHECK: einrt.kernel @chain{{.*}}#einrt.size<likely = 1{{[,>]}}{{.*}} if
func.func private @attend(%q: tensor<?x64xf32>, %k: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %scores = ein.einsum "id,jd->ij" %q, %k : (tensor<?x64xf32>, tensor<?x64xf32>) -> tensor<?x?xf32>
  %shares = linalg.softmax dimension(1) ins(%scores : tensor<?x?xf32>) outs(%scores : tensor<?x?xf32>)
      -> tensor<?x?xf32>
  %y = ein.einsum "ij,jd->id" %shares, %k : (tensor<?x?xf32>, tensor<?x64xf32>) -> tensor<?x64xf32>
  return %y : tensor<?x64xf32>
}
func.func @one_query(%q: tensor<?x64xf32>, %k: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %y = call @attend(%q, %k) : (tensor<?x64xf32>, tensor<?x64xf32>) -> tensor<?x64xf32>
  return %y : tensor<?x64xf32>
}
func.func @as_many_keys_as_queries(%x: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %y = call @attend(%x, %x) : (tensor<?x64xf32>, tensor<?x64xf32>) -> tensor<?x64xf32>
  return %y : tensor<?x64xf32>
}
