// RUN: my-opt %s --ein-align-elementwise | FileCheck %s

!Rows = tensor<?x8xf32>
!Batch = tensor<?x4x8xf32>

// A linear layer on a flattened batch, and its activation.
// CHECK-LABEL: func @linear
// CHECK: ein.einsum
// CHECK: %[[Y:.*]] = arith.addf {{.*}} : tensor<?x4x8xf32>
// CHECK-NEXT: %[[T:.*]] = math.tanh %[[Y]]
// CHECK-NEXT: arith.mulf %[[Y]], %[[T]]
func.func @linear(%x: !Batch, %w: tensor<8x8xf32>, %bias: tensor<8xf32>) -> !Batch {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %x, %c0 : !Batch
  %count = arith.muli %n, %c4 : index
  %rows = ein.reshape %x to [%count, 8] : (!Batch) -> !Rows
  %p = ein.einsum "ik,kj->ij" %rows, %w : (!Rows, tensor<8x8xf32>) -> !Rows
  %b = ein.broadcast %bias to [%count, 8] : (tensor<8xf32>) -> !Rows
  %sum = arith.addf %p, %b : !Rows
  %y = ein.reshape %sum to [%n, 4, 8] : (!Rows) -> !Batch
  %t = math.tanh %y : !Batch
  %z = arith.mulf %y, %t : !Batch
  return %z : !Batch
}

!M = tensor<4x6xf32>

// The sum is an epilogue, and the second product scales as it packs.
// CHECK-LABEL: func @scaled_heads
// CHECK: arith.addf {{.*}} : tensor<4x6xf32>
// CHECK-NEXT: ein.reshape
// CHECK-NEXT: arith.mulf
func.func @scaled_heads(%x: !M, %w: tensor<6x6xf32>, %k: tensor<4x2x3xf32>) -> tensor<2x4x4xf32> {
  %p = ein.einsum "ik,kj->ij" %x, %w : (!M, tensor<6x6xf32>) -> !M
  %a = arith.addf %p, %x : !M
  %split = ein.reshape %a to [4, 2, 3] : (!M) -> tensor<4x2x3xf32>
  %q = arith.mulf %split, %k : tensor<4x2x3xf32>
  %y = ein.einsum "ihd,jhd->hij" %q, %k : (tensor<4x2x3xf32>, tensor<4x2x3xf32>) -> tensor<2x4x4xf32>
  return %y : tensor<2x4x4xf32>
}

// CHECK-LABEL: func @sum_of_one_term
// CHECK: ein.einsum "ab,ab->ab"
// CHECK-NEXT: math.exp
func.func @sum_of_one_term(%a: tensor<4x1xf32>, %b: tensor<1x6xf32>) -> tensor<24xf32> {
  %p = ein.einsum "ik,kj->ij" %a, %b : (tensor<4x1xf32>, tensor<1x6xf32>) -> !M
  %flat = ein.reshape %p to [24] : (!M) -> tensor<24xf32>
  %y = math.exp %flat : tensor<24xf32>
  return %y : tensor<24xf32>
}

// CHECK-LABEL: func @other_user
// CHECK-NEXT: math.exp
// CHECK-NEXT: ein.reshape
// CHECK-NEXT: math.sqrt
func.func @other_user(%x: !M) -> (tensor<24xf32>, !M) {
  %a = math.exp %x : !M
  %b = ein.reshape %a to [24] : (!M) -> tensor<24xf32>
  %y = math.sqrt %b : tensor<24xf32>
  return %y, %a : tensor<24xf32>, !M
}

// CHECK-LABEL: func @no_common_split
// CHECK-NEXT: math.exp
// CHECK-NEXT: ein.reshape
// CHECK-NEXT: math.sqrt
func.func @no_common_split(%x: !M) -> tensor<6x4xf32> {
  %a = math.exp %x : !M
  %b = ein.reshape %a to [6, 4] : (!M) -> tensor<6x4xf32>
  %y = math.sqrt %b : tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// CHECK-LABEL: func @read_in_two_ways
// CHECK-NEXT: math.exp
// CHECK-NEXT: ein.reshape
func.func @read_in_two_ways(%x: tensor<4xf32>) -> tensor<2x2xf32> {
  %a = math.exp %x : tensor<4xf32>
  %b = ein.reshape %a to [2, 2] : (tensor<4xf32>) -> tensor<2x2xf32>
  %c = ein.transpose %b axes [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = arith.addf %b, %c : tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: func @bytes
// CHECK-NEXT: arith.sitofp
// CHECK-NEXT: ein.reshape
func.func @bytes(%x: tensor<4x6xi8>) -> tensor<24xf32> {
  %a = arith.sitofp %x : tensor<4x6xi8> to !M
  %b = ein.reshape %a to [24] : (!M) -> tensor<24xf32>
  %y = math.sqrt %b : tensor<24xf32>
  return %y : tensor<24xf32>
}
