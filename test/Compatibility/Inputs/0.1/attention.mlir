// Self-attention with 8 heads of 64 features, for any batch and sequence length.
//
//   einc run examples/attention.mlir
//   einc bench examples/attention.mlir --entry attention 8x256x512 512x512 512x512 512x512 512x512
//
// It is written as exporters write it: each reshape's target is computed at run
// time, and a copy follows each transpose. Both go away:
//
//   my-opt --ein-optimize examples/attention.mlir

!tokens = tensor<?x?x512xf32>
!weights = tensor<512x512xf32>
!heads = tensor<?x8x?x64xf32>
!scores = tensor<?x8x?x?xf32>
!rows = tensor<?x8x?xf32>

func.func private @project(%x: !tokens, %w: !weights) -> !heads {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %heads = arith.constant 8 : index
  %y = ein.einsum "bsi,io->bso" %x, %w : (!tokens, !weights) -> !tokens
  %batch = tensor.dim %y, %c0 : !tokens
  %length = tensor.dim %y, %c1 : !tokens
  %width = tensor.dim %y, %c2 : !tokens
  %depth = arith.divui %width, %heads : index
  %split = ein.reshape %y to [%batch, %length, %heads, %depth] : (!tokens) -> tensor<?x?x?x?xf32>
  %moved = ein.transpose %split axes [0, 2, 1, 3] : (tensor<?x?x?x?xf32>) -> !heads
  %copy = ein.contiguous %moved : !heads
  return %copy : !heads
}

func.func private @softmax(%x: !scores) -> !scores {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %lowest = arith.constant 0xFF800000 : f32
  %batch = tensor.dim %x, %c0 : !scores
  %length = tensor.dim %x, %c2 : !scores

  %empty = tensor.empty(%batch, %length) : !rows
  %start = linalg.fill ins(%lowest : f32) outs(%empty : !rows) -> !rows
  %max = linalg.reduce { arith.maximumf } ins(%x : !scores) outs(%start : !rows) dimensions = [3]
  %max1 = ein.unsqueeze %max axes [-1] : (!rows) -> tensor<?x8x?x1xf32>
  %maxes = ein.broadcast %max1 to [%batch, 8, %length, %length] : (tensor<?x8x?x1xf32>) -> !scores
  %shifted = arith.subf %x, %maxes : !scores
  %exp = math.exp %shifted : !scores

  %sum = ein.einsum "bhqk->bhq" %exp : (!scores) -> !rows
  %sum1 = ein.unsqueeze %sum axes [-1] : (!rows) -> tensor<?x8x?x1xf32>
  %sums = ein.broadcast %sum1 to [%batch, 8, %length, %length] : (tensor<?x8x?x1xf32>) -> !scores
  %result = arith.divf %exp, %sums : !scores
  return %result : !scores
}

func.func @attention(%x: !tokens, %wq: !weights, %wk: !weights, %wv: !weights, %wo: !weights)
    -> !tokens {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = tensor.dim %x, %c0 : !tokens
  %length = tensor.dim %x, %c1 : !tokens

  %q = call @project(%x, %wq) : (!tokens, !weights) -> !heads
  %k = call @project(%x, %wk) : (!tokens, !weights) -> !heads
  %v = call @project(%x, %wv) : (!tokens, !weights) -> !heads

  %dots = ein.einsum "bhqd,bhkd->bhqk" %q, %k : (!heads, !heads) -> !scores
  %scale = arith.constant dense<0.125> : tensor<f32>
  %scales = ein.broadcast %scale to [%batch, 8, %length, %length] : (tensor<f32>) -> !scores
  %scores = arith.mulf %dots, %scales : !scores
  %shares = call @softmax(%scores) : (!scores) -> !scores
  %mixed = ein.einsum "bhqk,bhkd->bhqd" %shares, %v : (!scores, !heads) -> !heads

  %moved = ein.transpose %mixed axes [0, 2, 1, 3] : (!heads) -> tensor<?x?x8x64xf32>
  %copy = ein.contiguous %moved : tensor<?x?x8x64xf32>
  %joined = ein.reshape %copy to [%batch, %length, 512] : (tensor<?x?x8x64xf32>) -> !tokens
  %y = ein.einsum "bsi,io->bso" %joined, %wo : (!tokens, !weights) -> !tokens
  return %y : !tokens
}

// Element (i, j) is sin(i * j * step).
func.func private @waves(%rows: index, %step: f32) -> tensor<?x512xf32> {
  %waves = tensor.generate %rows {
  ^bb0(%i: index, %j: index):
    %product = arith.muli %i, %j : index
    %integer = arith.index_cast %product : index to i32
    %float = arith.sitofp %integer : i32 to f32
    %angle = arith.mulf %float, %step : f32
    %wave = math.sin %angle : f32
    tensor.yield %wave : f32
  } : tensor<?x512xf32>
  return %waves : tensor<?x512xf32>
}

// Two sequences of four tokens, with one matrix for all four weights.
func.func @main() -> !tokens {
  %tokens = arith.constant 8 : index
  %features = arith.constant 512 : index
  %step = arith.constant 0.5 : f32
  %scale = arith.constant dense<0.015625> : !weights
  %flat = call @waves(%tokens, %step) : (index, f32) -> tensor<?x512xf32>
  %x = ein.reshape %flat to [2, -1, 512] : (tensor<?x512xf32>) -> !tokens
  %square = call @waves(%features, %step) : (index, f32) -> tensor<?x512xf32>
  %unscaled = tensor.cast %square : tensor<?x512xf32> to !weights
  %w = arith.mulf %unscaled, %scale : !weights
  %y = call @attention(%x, %w, %w, %w, %w) : (!tokens, !weights, !weights, !weights, !weights) -> !tokens
  return %y : !tokens
}
