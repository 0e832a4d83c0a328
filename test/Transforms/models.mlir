// Blocks as exporters write them: computed shapes, and a copy after each transpose.
// RUN: my-opt %s -split-input-file --ein-optimize \
// RUN:   | FileCheck %s --implicit-check-not=ein.contiguous --implicit-check-not=tensor.from_elements
// RUN: my-opt %s -split-input-file --ein-to-kernels=forbid-copies -o /dev/null

!Tokens = tensor<?x?x32xf32>
!Any = tensor<?x?x?x?xf32>

func.func private @split_heads(%x: !Tokens) -> !Any {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %heads = arith.constant 4 : i64
  %rest = arith.constant -1 : i64
  %dim0 = tensor.dim %x, %c0 : !Tokens
  %dim1 = tensor.dim %x, %c1 : !Tokens
  %b = arith.index_cast %dim0 : index to i64
  %s = arith.index_cast %dim1 : index to i64
  %shape = tensor.from_elements %b, %s, %heads, %rest : tensor<4xi64>
  %0 = ein.reshape %x to %shape : (!Tokens, tensor<4xi64>) -> !Any
  %1 = ein.transpose %0 axes [0, 2, 1, 3] : (!Any) -> !Any
  %2 = ein.contiguous %1 : !Any
  return %2 : !Any
}

// CHECK-LABEL: func @multi_head_attention
// CHECK-COUNT-2: ein.einsum
func.func @multi_head_attention(%q: !Tokens, %k: !Tokens, %v: !Tokens) -> !Tokens {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %qh = call @split_heads(%q) : (!Tokens) -> !Any
  %kh = call @split_heads(%k) : (!Tokens) -> !Any
  %vh = call @split_heads(%v) : (!Tokens) -> !Any
  %kt = ein.transpose %kh axes [0, 1, 3, 2] : (!Any) -> !Any
  %kc = ein.contiguous %kt : !Any
  %scores = ein.einsum "...ij,...jk" %qh, %kc : (!Any, !Any) -> !Any
  %shares = math.exp %scores : !Any
  %mixed = ein.einsum "...ij,...jk" %shares, %vh : (!Any, !Any) -> !Any
  %b = tensor.dim %mixed, %c0 : !Any
  %s = tensor.dim %mixed, %c2 : !Any
  %0 = ein.transpose %mixed axes [0, 2, 1, 3] : (!Any) -> !Any
  %1 = ein.contiguous %0 : !Any
  %2 = ein.reshape %1 to [%b, %s, 32] : (!Any) -> !Tokens
  return %2 : !Tokens
}

// -----

!Heads = tensor<?x8x?x16xf32>
!Shared = tensor<?x2x?x16xf32>

func.func private @repeat(%x: !Shared) -> !Heads {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %b = tensor.dim %x, %c0 : !Shared
  %s = tensor.dim %x, %c2 : !Shared
  %0 = ein.unsqueeze %x axes [2] : (!Shared) -> tensor<?x2x1x?x16xf32>
  %1 = ein.broadcast %0 to [%b, 2, 4, %s, 16] : (tensor<?x2x1x?x16xf32>) -> tensor<?x2x4x?x16xf32>
  %2 = ein.contiguous %1 : tensor<?x2x4x?x16xf32>
  %3 = ein.reshape %2 to [%b, 8, %s, 16] : (tensor<?x2x4x?x16xf32>) -> !Heads
  return %3 : !Heads
}

// CHECK-LABEL: func @grouped_query_attention
// CHECK-COUNT-2: ein.einsum
func.func @grouped_query_attention(%q: !Heads, %k: !Shared, %v: !Shared) -> !Heads {
  %keys = call @repeat(%k) : (!Shared) -> !Heads
  %values = call @repeat(%v) : (!Shared) -> !Heads
  %scores = ein.einsum "bhsd,bhtd->bhst" %q, %keys : (!Heads, !Heads) -> tensor<?x8x?x?xf32>
  %shares = math.exp %scores : tensor<?x8x?x?xf32>
  %y = ein.einsum "bhst,bhtd->bhsd" %shares, %values : (tensor<?x8x?x?xf32>, !Heads) -> !Heads
  return %y : !Heads
}

// -----

// CHECK-LABEL: func @swin_window_partition
// CHECK: ein.contiguous
// CHECK-NEXT: ein.reshape %{{.*}} to [-1, 49, 96]
func.func @swin_window_partition(%x: tensor<?x?x?x96xf32>) -> tensor<?x49x96xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %b = tensor.dim %x, %c0 : tensor<?x?x?x96xf32>
  %h = tensor.dim %x, %c1 : tensor<?x?x?x96xf32>
  %w = tensor.dim %x, %c2 : tensor<?x?x?x96xf32>
  %rows = arith.divsi %h, %c7 : index
  %columns = arith.divsi %w, %c7 : index
  %0 = ein.reshape %x to [%b, %rows, 7, %columns, 7, 96] : (tensor<?x?x?x96xf32>) -> tensor<*xf32>
  %1 = ein.transpose %0 axes [0, 1, 3, 2, 4, 5] : (tensor<*xf32>) -> tensor<*xf32>
  %2 = ein.contiguous %1 : tensor<*xf32>
  %3 = ein.reshape %2 to [-1, 7, 7, 96] : (tensor<*xf32>) -> tensor<*xf32>
  %4 = ein.contiguous %3 : tensor<*xf32>
  %5 = ein.reshape %4 to [-1, 49, 96] : (tensor<*xf32>) -> tensor<?x49x96xf32>
  return %5 : tensor<?x49x96xf32>
}
