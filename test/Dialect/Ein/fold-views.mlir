// RUN: my-opt %s -split-input-file --canonicalize=test-convergence | FileCheck %s

// CHECK-LABEL: func @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x4xf32>
  %0 = ein.reshape %x to [-1, 4] : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %1 = ein.broadcast %0 to [%n, 4] : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %2 = ein.squeeze %1 axes [] : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %3 = ein.transpose %2 axes [0, -1] : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %4 = ein.unsqueeze %3 axes [] : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %4 : tensor<?x4xf32>
}

// -----

// CHECK-LABEL: func @square_transpose_stays
// CHECK-NEXT: ein.transpose %arg0 axes [1, 0]
func.func @square_transpose_stays(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = ein.transpose %x axes [-1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

// CHECK-LABEL: func @reshapes_merge
// CHECK-NEXT: %[[Y:.*]] = ein.reshape %arg0 to [-1, 2]
// CHECK-NEXT: return %[[Y]]
func.func @reshapes_merge(%x: tensor<?x12xf32>) -> tensor<?x2xf32> {
  %0 = ein.reshape %x to [-1, 1, 3] : (tensor<?x12xf32>) -> tensor<?x1x3xf32>
  %1 = ein.squeeze %0 axes [1] : (tensor<?x1x3xf32>) -> tensor<?x3xf32>
  %2 = ein.reshape %1 to [-1, 2] : (tensor<?x3xf32>) -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}

// -----

// CHECK-LABEL: func @unit_axes_merge_into_the_plainest_op
// CHECK-NEXT: %[[WIDE:.*]] = ein.unsqueeze %arg0 axes [0, 3]
// CHECK-NEXT: %[[NARROW:.*]] = ein.squeeze %arg0 axes [1]
// CHECK-NEXT: return %[[WIDE]], %[[NARROW]], %arg0
func.func @unit_axes_merge_into_the_plainest_op(%x: tensor<?x1xf32>)
    -> (tensor<1x?x1x1xf32>, tensor<?xf32>, tensor<?x1xf32>) {
  %0 = ein.unsqueeze %x axes [0] : (tensor<?x1xf32>) -> tensor<1x?x1xf32>
  %1 = ein.unsqueeze %0 axes [3] : (tensor<1x?x1xf32>) -> tensor<1x?x1x1xf32>
  %2 = ein.reshape %0 to [-1] : (tensor<1x?x1xf32>) -> tensor<?xf32>
  %3 = ein.squeeze %0 axes [0] : (tensor<1x?x1xf32>) -> tensor<?x1xf32>
  return %1, %2, %3 : tensor<1x?x1x1xf32>, tensor<?xf32>, tensor<?x1xf32>
}

// -----

// CHECK-LABEL: func @run_time_axes_do_not_merge
// CHECK-NEXT: ein.unsqueeze %arg0 axes [%arg1]
// CHECK-NEXT: ein.unsqueeze %0 axes [0]
func.func @run_time_axes_do_not_merge(%x: tensor<2x3xf32>, %axis: index) -> tensor<1x?x?x?xf32> {
  %0 = ein.unsqueeze %x axes [%axis] : (tensor<2x3xf32>) -> tensor<?x?x?xf32>
  %1 = ein.unsqueeze %0 axes [0] : (tensor<?x?x?xf32>) -> tensor<1x?x?x?xf32>
  return %1 : tensor<1x?x?x?xf32>
}

// -----

// CHECK-LABEL: func @transposes_merge
// CHECK-NEXT: %[[Y:.*]] = ein.transpose %arg0 axes [1, 2, 0]
// CHECK-NEXT: return %[[Y]], %arg0
func.func @transposes_merge(%x: tensor<2x3x4xf32>) -> (tensor<3x4x2xf32>, tensor<2x3x4xf32>) {
  %0 = ein.transpose %x axes [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %1 = ein.transpose %0 axes [0, 2, 1] : (tensor<3x2x4xf32>) -> tensor<3x4x2xf32>
  %2 = ein.transpose %1 axes [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %1, %2 : tensor<3x4x2xf32>, tensor<2x3x4xf32>
}

// -----

// CHECK-LABEL: func @broadcasts_merge
// CHECK-NEXT: ein.broadcast %arg0 to [2, 3, 4]
func.func @broadcasts_merge(%x: tensor<3x1xf32>) -> tensor<2x3x4xf32> {
  %0 = ein.broadcast %x to [3, 4] : (tensor<3x1xf32>) -> tensor<3x4xf32>
  %1 = ein.broadcast %0 to [2, 3, 4] : (tensor<3x4xf32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// -----

// CHECK-LABEL: func @shuffle_and_its_inverse
// CHECK-NEXT: return %arg0
func.func @shuffle_and_its_inverse(%x: tensor<?x6xf32>) -> tensor<?x6xf32> {
  %0 = ein.reshape %x to [-1, 2, 3] : (tensor<?x6xf32>) -> tensor<?x2x3xf32>
  %1 = ein.transpose %0 axes [0, 2, 1] : (tensor<?x2x3xf32>) -> tensor<?x3x2xf32>
  %2 = ein.contiguous %1 : tensor<?x3x2xf32>
  %3 = ein.reshape %2 to [-1, 6] : (tensor<?x3x2xf32>) -> tensor<?x6xf32>
  %4 = ein.reshape %3 to [-1, 3, 2] : (tensor<?x6xf32>) -> tensor<?x3x2xf32>
  %5 = ein.transpose %4 axes [0, 2, 1] : (tensor<?x3x2xf32>) -> tensor<?x2x3xf32>
  %6 = ein.contiguous %5 : tensor<?x2x3xf32>
  %7 = ein.reshape %6 to [-1, 6] : (tensor<?x2x3xf32>) -> tensor<?x6xf32>
  return %7 : tensor<?x6xf32>
}

// -----

// CHECK-LABEL: func @shuffle_twice_stays
// CHECK-COUNT-2: ein.transpose
func.func @shuffle_twice_stays(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = ein.reshape %0 to [2, 3] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %2 = ein.transpose %1 axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// -----

// A transposed or repeated constant would be stored twice.
// CHECK-LABEL: func @constants
// CHECK-DAG: %[[FLAT:.*]] = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi8>
// CHECK-DAG: %[[SPLAT:.*]] = arith.constant dense<7> : tensor<3x2xi8>
// CHECK: %[[T:.*]] = ein.transpose
// CHECK-NEXT: return %[[FLAT]], %[[SPLAT]], %[[T]]
func.func @constants() -> (tensor<4xi8>, tensor<3x2xi8>, tensor<2x2xi8>) {
  %square = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %sevens = arith.constant dense<7> : tensor<2xi8>
  %0 = ein.reshape %square to [-1] : (tensor<2x2xi8>) -> tensor<4xi8>
  %1 = ein.broadcast %sevens to [3, 2] : (tensor<2xi8>) -> tensor<3x2xi8>
  %2 = ein.transpose %square axes [1, 0] : (tensor<2x2xi8>) -> tensor<2x2xi8>
  return %0, %1, %2 : tensor<4xi8>, tensor<3x2xi8>, tensor<2x2xi8>
}

// -----

// CHECK-LABEL: func @copies_of_row_major_values
// CHECK-NOT: ein.contiguous
func.func @copies_of_row_major_values(%x: tensor<?x1x4xf32>, %m: tensor<4x4xf32>)
    -> (tensor<?x1x4xf32>, tensor<1x?x4xf32>) {
  %0 = ein.contiguous %x : tensor<?x1x4xf32>
  %1 = ein.transpose %x axes [1, 0, 2] : (tensor<?x1x4xf32>) -> tensor<1x?x4xf32>
  %2 = ein.contiguous %1 : tensor<1x?x4xf32>
  return %0, %2 : tensor<?x1x4xf32>, tensor<1x?x4xf32>
}

// -----

// CHECK-LABEL: func @copy_for_users_that_read_strides
// CHECK-NOT: ein.contiguous
func.func @copy_for_users_that_read_strides(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<3xf32>) {
  %0 = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = ein.contiguous %0 : tensor<3x2xf32>
  %2 = math.exp %1 : tensor<3x2xf32>
  %3 = ein.einsum "ij->i" %1 : (tensor<3x2xf32>) -> tensor<3xf32>
  return %2, %3 : tensor<3x2xf32>, tensor<3xf32>
}

// -----

// CHECK-LABEL: func @one_of_two_copies_stays
// CHECK-NEXT: tensor.extract_slice
// CHECK-NEXT: ein.contiguous
// CHECK-NEXT: return
func.func @one_of_two_copies_stays(%x: tensor<4x4xf32>) -> tensor<4x2xf32> {
  %0 = tensor.extract_slice %x[0, 0] [4, 2] [1, 1] : tensor<4x4xf32> to tensor<4x2xf32>
  %1 = ein.contiguous %0 : tensor<4x2xf32>
  %2 = ein.contiguous %1 : tensor<4x2xf32>
  return %2 : tensor<4x2xf32>
}
