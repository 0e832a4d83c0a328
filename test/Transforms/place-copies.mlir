// RUN: my-opt %s -split-input-file --ein-place-copies \
// RUN:   | FileCheck %s --implicit-check-not=ein.contiguous
// The lowering adds no copy of its own.
// RUN: my-opt %s -split-input-file --ein-to-kernels=forbid-copies -o /dev/null
// RUN: my-opt %s -split-input-file --ein-drop-copies | not grep ein.contiguous

// CHECK-LABEL: func @result_gets_one_copy
// CHECK: %[[COPY:.*]] = ein.contiguous
// CHECK-NEXT: return %[[COPY]], %[[COPY]]
func.func @result_gets_one_copy(%x: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %0 = ein.transpose %x axes [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0, %0 : tensor<?x?xf32>, tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @splitting_reshape_is_a_view
func.func @splitting_reshape_is_a_view(%x: tensor<6x?xf32>) -> tensor<?x2x3xf32> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<6x?xf32>) -> tensor<?x6xf32>
  %1 = ein.contiguous %0 : tensor<?x6xf32>
  %2 = ein.reshape %1 to [-1, 2, 3] : (tensor<?x6xf32>) -> tensor<?x2x3xf32>
  %3 = math.exp %2 : tensor<?x2x3xf32>
  return %3 : tensor<?x2x3xf32>
}

// -----

// CHECK-LABEL: func @merging_neighbours_is_a_view
func.func @merging_neighbours_is_a_view(%x: tensor<?x?x4xf32>) -> tensor<4x?xf32> {
  %0 = ein.transpose %x axes [2, 0, 1] : (tensor<?x?x4xf32>) -> tensor<4x?x?xf32>
  %1 = ein.reshape %0 to [4, -1] : (tensor<4x?x?xf32>) -> tensor<4x?xf32>
  %2 = math.exp %1 : tensor<4x?xf32>
  return %2 : tensor<4x?xf32>
}

// -----

// CHECK-LABEL: func @slices
// CHECK: %[[GAPPED:.*]] = tensor.extract_slice %arg0[0, 0] [4, 3] [1, 1]
// CHECK-NEXT: ein.contiguous %[[GAPPED]]
func.func @slices(%x: tensor<4x6xf32>) -> tensor<12xf32> {
  %rows = tensor.extract_slice %x[1, 0] [2, 6] [1, 1] : tensor<4x6xf32> to tensor<2x6xf32>
  %even = tensor.extract_slice %x[0, 0] [4, 3] [1, 2] : tensor<4x6xf32> to tensor<4x3xf32>
  %gapped = tensor.extract_slice %x[0, 0] [4, 3] [1, 1] : tensor<4x6xf32> to tensor<4x3xf32>
  %0 = ein.reshape %rows to [12] : (tensor<2x6xf32>) -> tensor<12xf32>
  %1 = ein.reshape %even to [12] : (tensor<4x3xf32>) -> tensor<12xf32>
  %2 = ein.reshape %gapped to [12] : (tensor<4x3xf32>) -> tensor<12xf32>
  %3 = math.fma %0, %1, %2 : tensor<12xf32>
  return %3 : tensor<12xf32>
}

// -----

// CHECK-LABEL: func @einsum_splits_its_label
// CHECK: ein.reshape %arg1 to [3, 2, 5]
// CHECK: ein.einsum "ia,iaj->j"
func.func @einsum_splits_its_label(%x: tensor<2x3xf32>, %w: tensor<6x5xf32>) -> tensor<5xf32> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = ein.reshape %0 to [6] : (tensor<3x2xf32>) -> tensor<6xf32>
  %2 = ein.einsum "i,ij->j" %1, %w : (tensor<6xf32>, tensor<6x5xf32>) -> tensor<5xf32>
  return %2 : tensor<5xf32>
}

// -----

// CHECK-LABEL: func @shapes_without_common_factors
// CHECK: ein.contiguous
func.func @shapes_without_common_factors(%x: tensor<2x3xf32>) -> tensor<2xf32> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = ein.reshape %0 to [2, 3] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %2 = ein.einsum "ij->i" %1 : (tensor<2x3xf32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}

// -----

// CHECK-LABEL: func @einsum_writes_the_wanted_layout
// CHECK: ein.einsum "iaj,jk->aki"
func.func @einsum_writes_the_wanted_layout(%a: tensor<6x4xf32>, %b: tensor<4x5xf32>) -> tensor<30xf32> {
  %0 = ein.einsum "ij,jk->ik" %a, %b : (tensor<6x4xf32>, tensor<4x5xf32>) -> tensor<6x5xf32>
  %1 = ein.reshape %0 to [2, 3, 5] : (tensor<6x5xf32>) -> tensor<2x3x5xf32>
  %2 = ein.transpose %1 axes [1, 2, 0] : (tensor<2x3x5xf32>) -> tensor<3x5x2xf32>
  %3 = ein.reshape %2 to [30] : (tensor<3x5x2xf32>) -> tensor<30xf32>
  return %3 : tensor<30xf32>
}

// -----

// CHECK-LABEL: func @elementwise_op_writes_the_wanted_layout
// CHECK-NEXT: ein.transpose %arg0
// CHECK-NEXT: math.exp
func.func @elementwise_op_writes_the_wanted_layout(%x: tensor<?x3xf32>) -> tensor<3x?xf32> {
  %0 = math.exp %x : tensor<?x3xf32>
  %1 = ein.transpose %0 axes [1, 0] : (tensor<?x3xf32>) -> tensor<3x?xf32>
  return %1 : tensor<3x?xf32>
}

// -----

// CHECK-LABEL: func @shared_producer_keeps_its_layout
// CHECK-NEXT: math.exp %arg0
// CHECK-NEXT: ein.transpose
// CHECK-NEXT: ein.contiguous
func.func @shared_producer_keeps_its_layout(%x: tensor<?x3xf32>) -> (tensor<?x3xf32>, tensor<3x?xf32>) {
  %0 = math.exp %x : tensor<?x3xf32>
  %1 = ein.transpose %0 axes [1, 0] : (tensor<?x3xf32>) -> tensor<3x?xf32>
  return %0, %1 : tensor<?x3xf32>, tensor<3x?xf32>
}

// -----

// CHECK-LABEL: func @slices_share_a_copy
// CHECK-NEXT: ein.transpose
// CHECK-NEXT: ein.contiguous
func.func @slices_share_a_copy(%x: tensor<3x4xf32>) -> tensor<6xf32> {
  %t = ein.transpose %x axes [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %top = tensor.extract_slice %t[0, 0] [2, 3] [1, 1] : tensor<4x3xf32> to tensor<2x3xf32>
  %bottom = tensor.extract_slice %t[2, 0] [2, 3] [1, 1] : tensor<4x3xf32> to tensor<2x3xf32>
  %0 = ein.reshape %top to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
  %1 = ein.reshape %bottom to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
  %2 = arith.addf %0, %1 : tensor<6xf32>
  return %2 : tensor<6xf32>
}

// -----

// CHECK-LABEL: func @callee_takes_row_major
// CHECK: %[[COPY:.*]] = ein.contiguous
// CHECK-NEXT: call @sink(%[[COPY]])
func.func private @sink(tensor<2x3xf32>)
func.func @callee_takes_row_major(%x: tensor<3xf32>) {
  %0 = ein.broadcast %x to [2, 3] : (tensor<3xf32>) -> tensor<2x3xf32>
  call @sink(%0) : (tensor<2x3xf32>) -> ()
  return
}

// -----

// The two element counts are equal, though no symbol says so.
// CHECK-LABEL: func @run_time_shape_of_a_whole_buffer
func.func @run_time_shape_of_a_whole_buffer(%x: tensor<?x?xf32>, %shape: tensor<3xi64>) -> tensor<?x?x?xf32> {
  %0 = math.exp %x : tensor<?x?xf32>
  %1 = ein.reshape %0 to %shape : (tensor<?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
  return %1 : tensor<?x?x?xf32>
}

// -----

// A producer is not moved into a loop to spare a copy there.
// CHECK-LABEL: func @producer_outside_a_loop
// CHECK: ein.einsum
// CHECK: scf.for
// CHECK-NOT: ein.einsum
// CHECK: ein.contiguous
func.func @producer_outside_a_loop(%a: tensor<4x4xf32>, %b: tensor<16xf32>, %n: index) -> tensor<16xf32> {
  %start = arith.negf %b : tensor<16xf32>
  %c1 = arith.constant 1 : index
  %product = ein.einsum "ij,jk->ik" %a, %a : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%total = %start) -> tensor<16xf32> {
    %turned = ein.transpose %product axes [1, 0] : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %flat = ein.reshape %turned to [16] : (tensor<4x4xf32>) -> tensor<16xf32>
    %next = arith.addf %total, %flat : tensor<16xf32>
    scf.yield %next : tensor<16xf32>
  }
  return %y : tensor<16xf32>
}
