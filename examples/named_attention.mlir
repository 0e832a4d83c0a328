// The block of attention.mlir with named axes. Heads are split and joined in the patterns.

!tokens = tensor<?x?x512xf32>
!weights = tensor<512x512xf32>
!scores = tensor<?x8x?x?xf32>
!rows = tensor<?x8x?xf32>

func.func @attention(%x: !tokens, %wq: !weights, %wk: !weights, %wv: !weights, %wo: !weights)
    -> !tokens {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = tensor.dim %x, %c0 : !tokens
  %length = tensor.dim %x, %c1 : !tokens

  %q = ein.named_einsum "b s in, in out -> b s out" %x, %wq : (!tokens, !weights) -> !tokens
  %k = ein.named_einsum "b s in, in out -> b s out" %x, %wk : (!tokens, !weights) -> !tokens
  %v = ein.named_einsum "b s in, in out -> b s out" %x, %wv : (!tokens, !weights) -> !tokens
  %dots = ein.named_einsum "b s (h d), b t (h d) -> b h s t" %q, %k sizes [h = 8]
      : (!tokens, !tokens) -> !scores
  %scale = arith.constant dense<0.125> : tensor<f32>
  %scales = ein.named_einsum "-> b 8 s t" %scale sizes [b = %batch, s = %length, t = %length]
      : (tensor<f32>) -> !scores
  %scores = arith.mulf %dots, %scales : !scores

  %lowest = arith.constant 0xFF800000 : f32
  %empty = tensor.empty(%batch, %length) : !rows
  %start = linalg.fill ins(%lowest : f32) outs(%empty : !rows) -> !rows
  %max = linalg.reduce { arith.maximumf } ins(%scores : !scores) outs(%start : !rows) dimensions = [3]
  %maxes = ein.named_einsum "b h s -> b h s t" %max sizes [t = %length] : (!rows) -> !scores
  %shifted = arith.subf %scores, %maxes : !scores
  %exp = math.exp %shifted : !scores
  %sums = ein.named_einsum "b h s key -> b h s t" %exp sizes [t = %length] : (!scores) -> !scores
  %shares = arith.divf %exp, %sums : !scores

  %mixed = ein.named_einsum "b h s t, b t (h d) -> b s (h d)" %shares, %v
      : (!scores, !tokens) -> !tokens
  %y = ein.named_einsum "b s in, in out -> b s out" %mixed, %wo : (!tokens, !weights) -> !tokens
  return %y : !tokens
}
