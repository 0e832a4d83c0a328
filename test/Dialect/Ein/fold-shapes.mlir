// RUN: my-opt %s -split-input-file --canonicalize=test-convergence | FileCheck %s

// CHECK-LABEL: func @wildcard_becomes_static
// CHECK-NEXT: %[[Y:.*]] = ein.reshape %arg0 to [3, 4] : (tensor<12xf32>) -> tensor<3x4xf32>
// CHECK-NEXT: tensor.cast %[[Y]] : tensor<3x4xf32> to tensor<*xf32>
func.func @wildcard_becomes_static(%x: tensor<12xf32>) -> tensor<*xf32> {
  %c4 = arith.constant 4 : index
  %y = ein.reshape %x to [-1, %c4] : (tensor<12xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: func @lone_dynamic_entry
// CHECK-NEXT: ein.reshape %arg0 to [-1, 4]
func.func @lone_dynamic_entry(%x: tensor<?xf32>, %n: index) -> tensor<?x4xf32> {
  %y = ein.reshape %x to [%n, 4] : (tensor<?xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// -----

// CHECK-LABEL: func @two_dynamic_entries_stay
// CHECK-NEXT: ein.reshape %arg0 to [%arg1, %arg2]
func.func @two_dynamic_entries_stay(%x: tensor<?xf32>, %n: index, %m: index) -> tensor<?x?xf32> {
  %y = ein.reshape %x to [%n, %m] : (tensor<?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @broadcast_has_no_wildcard
// CHECK-NEXT: ein.broadcast %arg0 to [%arg1, 4]
func.func @broadcast_has_no_wildcard(%x: tensor<4xf32>, %n: index) -> tensor<?x?xf32> {
  %c4 = arith.constant 4 : index
  %y = ein.broadcast %x to [%n, %c4] : (tensor<4xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

// (b*s*12) / (b*s*4) is 3.
// CHECK-LABEL: func @exported_expression
// CHECK-NOT: arith.{{mul|div|index_cast}}
// CHECK-DAG: %[[B:.*]] = tensor.dim %arg0, %c0
// CHECK-DAG: %[[S:.*]] = tensor.dim %arg0, %c1
// CHECK-NEXT: ein.reshape %arg0 to [%[[B]], %[[S]], 3, 4] : (tensor<?x?x12xf32>) -> tensor<?x?x3x4xf32>
func.func @exported_expression(%x: tensor<?x?x12xf32>) -> tensor<?x?x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %four = arith.constant 4 : i64
  %twelve = arith.constant 12 : i64
  %dim0 = tensor.dim %x, %c0 : tensor<?x?x12xf32>
  %dim1 = tensor.dim %x, %c1 : tensor<?x?x12xf32>
  %b = arith.index_cast %dim0 : index to i64
  %s = arith.index_cast %dim1 : index to i64
  %bs = arith.muli %b, %s : i64
  %all = arith.muli %bs, %twelve : i64
  %part = arith.muli %bs, %four : i64
  %heads = arith.divsi %all, %part : i64
  %front = tensor.from_elements %b, %s : tensor<2xi64>
  %back = tensor.from_elements %heads, %four : tensor<2xi64>
  %shape = tensor.concat dim(0) %front, %back : (tensor<2xi64>, tensor<2xi64>) -> tensor<4xi64>
  %y = ein.reshape %x to %shape : (tensor<?x?x12xf32>, tensor<4xi64>) -> tensor<?x?x?x?xf32>
  return %y : tensor<?x?x?x?xf32>
}

// -----

// CHECK-LABEL: func @unknown_tensor_stays
// CHECK-NEXT: ein.reshape %arg0 to %arg1
func.func @unknown_tensor_stays(%x: tensor<?xf32>, %shape: tensor<2xi64>) -> tensor<?x?xf32> {
  %y = ein.reshape %x to %shape : (tensor<?xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @axes_are_sorted_and_count_from_the_front
// CHECK-NEXT: ein.squeeze %arg0 axes [0, 2]
// CHECK-NEXT: ein.unsqueeze %arg1 axes [0, 2]
func.func @axes_are_sorted_and_count_from_the_front(%x: tensor<1x4x1xf32>, %v: tensor<4xf32>)
    -> (tensor<4xf32>, tensor<1x4x1xf32>) {
  %axes = arith.constant dense<[-1, 0]> : tensor<2xi32>
  %0 = ein.squeeze %x : (tensor<1x4x1xf32>) -> tensor<4xf32>
  %1 = ein.unsqueeze %v axes %axes : (tensor<4xf32>, tensor<2xi32>) -> tensor<1x4x1xf32>
  return %0, %1 : tensor<4xf32>, tensor<1x4x1xf32>
}

// -----

// CHECK-LABEL: func @vaguer_cast_is_absorbed
// CHECK-NEXT: ein.einsum "ij->j" %arg0 : (tensor<2x3xf32>) -> tensor<3xf32>
func.func @vaguer_cast_is_absorbed(%x: tensor<2x3xf32>) -> tensor<?xf32> {
  %any = tensor.cast %x : tensor<2x3xf32> to tensor<*xf32>
  %y = ein.einsum "ij->j" %any : (tensor<*xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @sharper_cast_stays
// CHECK-NEXT: %[[X:.*]] = tensor.cast %arg0
// CHECK-NEXT: ein.einsum "i->" %[[X]]
func.func @sharper_cast_stays(%x: tensor<?xf32>) -> tensor<f32> {
  %sharp = tensor.cast %x : tensor<?xf32> to tensor<3xf32>
  %y = ein.einsum "i->" %sharp : (tensor<3xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func @dim_is_read_at_its_source
// CHECK-NEXT: %[[C0:.*]] = arith.constant 0
// CHECK-NEXT: %[[N:.*]] = tensor.dim %arg0, %[[C0]]
// CHECK-NEXT: return %[[N]]
func.func @dim_is_read_at_its_source(%x: tensor<?x?xf32>) -> index {
  %c1 = arith.constant 1 : index
  %t = ein.transpose %x axes [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %e = math.exp %t : tensor<?x?xf32>
  %n = tensor.dim %e, %c1 : tensor<?x?xf32>
  return %n : index
}

// -----

// An invalid op is left for the pass that reports it.
// CHECK-LABEL: func @invalid_op_stays
// CHECK: ein.reshape %arg0 to [%c5]
func.func @invalid_op_stays(%x: tensor<6xf32>) -> tensor<?xf32> {
  %c5 = arith.constant 5 : index
  %y = ein.reshape %x to [%c5] : (tensor<6xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// Every op of the dialect absorbs casts and gets its sharpest type.
// CHECK-LABEL: func @named_einsum_is_sharpened
// CHECK-NEXT: %[[Y:.*]] = ein.named_einsum "(a b) -> b a" %arg0 sizes [a = 3] : (tensor<12xf32>) -> tensor<4x3xf32>
// CHECK-NEXT: tensor.cast %[[Y]] : tensor<4x3xf32> to tensor<*xf32>
func.func @named_einsum_is_sharpened(%x: tensor<12xf32>) -> tensor<*xf32> {
  %vague = tensor.cast %x : tensor<12xf32> to tensor<?xf32>
  %y = ein.named_einsum "(a b) -> b a" %vague sizes [a = 3] : (tensor<?xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
