module {
  func.func @attention(%arg0: tensor<?x?x512xf32>, %arg1: tensor<512x512xf32>, %arg2: tensor<512x512xf32>, %arg3: tensor<512x512xf32>, %arg4: tensor<512x512xf32>) -> tensor<?x?x512xf32> {
    %cst = arith.constant 0xFF800000 : f32
    %cst_0 = arith.constant dense<1.250000e-01> : tensor<f32>
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c8_i64 = arith.constant 8 : i64
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x512xf32>
    %0 = arith.index_cast %dim : index to i64
    %1 = arith.maxsi %0, %c1_i64 : i64
    %low, %high = arith.mului_extended %1, %c8_i64 : i64
    %2 = arith.minsi %low, %c0_i64 : i64
    %3 = arith.ori %high, %2 : i64
    %dim_1 = tensor.dim %arg0, %c1 : tensor<?x?x512xf32>
    %4 = arith.index_cast %dim_1 : index to i64
    %5 = arith.maxsi %4, %c1_i64 : i64
    %low_2, %high_3 = arith.mului_extended %low, %5 : i64
    %6 = arith.ori %3, %high_3 : i64
    %7 = arith.minsi %low_2, %c0_i64 : i64
    %8 = arith.ori %6, %7 : i64
    %low_4, %high_5 = arith.mului_extended %low_2, %5 : i64
    %9 = arith.ori %8, %high_5 : i64
    %10 = arith.minsi %low_4, %c0_i64 : i64
    %11 = arith.ori %9, %10 : i64
    %12 = arith.cmpi eq, %11, %c0_i64 : i64
    einrt.assert %12, ["cannot broadcast to [", ", 8, ", ", ", "]: the element count is over the limit of int64"](%dim, %dim_1, %dim_1)
    %13 = arith.cmpi eq, %8, %c0_i64 : i64
    einrt.assert %13, ["shape [", ", 8, ", "] is over the limit of int64 elements"](%dim, %dim_1)
    %14 = ein.einsum "bsi,io->bso" %arg0, %arg1 : (tensor<?x?x512xf32>, tensor<512x512xf32>) -> tensor<?x?x512xf32>
    %15 = ein.reshape %14 to [%dim, %dim_1, 8, 64] : (tensor<?x?x512xf32>) -> tensor<?x?x8x64xf32>
    %16 = ein.einsum "bsi,io->bso" %arg0, %arg2 : (tensor<?x?x512xf32>, tensor<512x512xf32>) -> tensor<?x?x512xf32>
    %17 = ein.reshape %16 to [%dim, %dim_1, 8, 64] : (tensor<?x?x512xf32>) -> tensor<?x?x8x64xf32>
    %18 = ein.einsum "bsi,io->bso" %arg0, %arg3 : (tensor<?x?x512xf32>, tensor<512x512xf32>) -> tensor<?x?x512xf32>
    %19 = ein.reshape %18 to [%dim, %dim_1, 8, 64] : (tensor<?x?x512xf32>) -> tensor<?x?x8x64xf32>
    %20 = ein.einsum "bqhd,bkhd->bhqk" %15, %17 : (tensor<?x?x8x64xf32>, tensor<?x?x8x64xf32>) -> tensor<?x8x?x?xf32>
    %21 = ein.broadcast %cst_0 to [%dim, 8, %dim_1, %dim_1] : (tensor<f32>) -> tensor<?x8x?x?xf32>
    %22 = arith.mulf %20, %21 : tensor<?x8x?x?xf32>
    %23 = tensor.empty(%dim, %dim_1) : tensor<?x8x?xf32>
    %24 = linalg.fill ins(%cst : f32) outs(%23 : tensor<?x8x?xf32>) -> tensor<?x8x?xf32>
    %reduced = linalg.reduce { arith.maximumf } ins(%22 : tensor<?x8x?x?xf32>) outs(%24 : tensor<?x8x?xf32>) dimensions = [3] 
    %25 = ein.unsqueeze %reduced axes [3] : (tensor<?x8x?xf32>) -> tensor<?x8x?x1xf32>
    %26 = ein.broadcast %25 to [%dim, 8, %dim_1, %dim_1] : (tensor<?x8x?x1xf32>) -> tensor<?x8x?x?xf32>
    %27 = arith.subf %22, %26 : tensor<?x8x?x?xf32>
    %28 = math.exp %27 : tensor<?x8x?x?xf32>
    %29 = ein.einsum "bhqk->bhq" %28 : (tensor<?x8x?x?xf32>) -> tensor<?x8x?xf32>
    %30 = ein.unsqueeze %29 axes [3] : (tensor<?x8x?xf32>) -> tensor<?x8x?x1xf32>
    %31 = ein.broadcast %30 to [%dim, 8, %dim_1, %dim_1] : (tensor<?x8x?x1xf32>) -> tensor<?x8x?x?xf32>
    %32 = arith.divf %28, %31 : tensor<?x8x?x?xf32>
    %33 = ein.einsum "bhqk,bkhd->bqhd" %32, %19 : (tensor<?x8x?x?xf32>, tensor<?x?x8x64xf32>) -> tensor<?x?x8x64xf32>
    %34 = ein.reshape %33 to [%dim, %dim_1, 512] : (tensor<?x?x8x64xf32>) -> tensor<?x?x512xf32>
    %35 = ein.einsum "bsi,io->bso" %34, %arg4 : (tensor<?x?x512xf32>, tensor<512x512xf32>) -> tensor<?x?x512xf32>
    return %35 : tensor<?x?x512xf32>
  }
  func.func @main() -> tensor<2x4x512xf32> {
    %cst = arith.constant dense<1.250000e-01> : tensor<2x8x4x4xf32>
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant 5.000000e-01 : f32
    %cst_2 = arith.constant dense<1.562500e-02> : tensor<512x512xf32>
    %generated = tensor.generate  {
    ^bb0(%arg0: index, %arg1: index):
      %19 = arith.muli %arg0, %arg1 : index
      %20 = arith.index_cast %19 : index to i32
      %21 = arith.sitofp %20 : i32 to f32
      %22 = arith.mulf %21, %cst_1 : f32
      %23 = math.sin %22 : f32
      tensor.yield %23 : f32
    } : tensor<8x512xf32>
    %0 = ein.reshape %generated to [2, 4, 512] : (tensor<8x512xf32>) -> tensor<2x4x512xf32>
    %generated_3 = tensor.generate  {
    ^bb0(%arg0: index, %arg1: index):
      %19 = arith.muli %arg0, %arg1 : index
      %20 = arith.index_cast %19 : index to i32
      %21 = arith.sitofp %20 : i32 to f32
      %22 = arith.mulf %21, %cst_1 : f32
      %23 = math.sin %22 : f32
      tensor.yield %23 : f32
    } : tensor<512x512xf32>
    %1 = arith.mulf %generated_3, %cst_2 : tensor<512x512xf32>
    %2 = ein.einsum "bsi,io->bso" %0, %1 : (tensor<2x4x512xf32>, tensor<512x512xf32>) -> tensor<2x4x512xf32>
    %3 = ein.reshape %2 to [2, 4, 8, 64] : (tensor<2x4x512xf32>) -> tensor<2x4x8x64xf32>
    %4 = ein.einsum "bqhd,bkhd->bhqk" %3, %3 : (tensor<2x4x8x64xf32>, tensor<2x4x8x64xf32>) -> tensor<2x8x4x4xf32>
    %5 = arith.mulf %4, %cst : tensor<2x8x4x4xf32>
    %6 = tensor.empty() : tensor<2x8x4xf32>
    %7 = linalg.fill ins(%cst_0 : f32) outs(%6 : tensor<2x8x4xf32>) -> tensor<2x8x4xf32>
    %reduced = linalg.reduce { arith.maximumf } ins(%5 : tensor<2x8x4x4xf32>) outs(%7 : tensor<2x8x4xf32>) dimensions = [3] 
    %8 = ein.unsqueeze %reduced axes [3] : (tensor<2x8x4xf32>) -> tensor<2x8x4x1xf32>
    %9 = ein.broadcast %8 to [2, 8, 4, 4] : (tensor<2x8x4x1xf32>) -> tensor<2x8x4x4xf32>
    %10 = arith.subf %5, %9 : tensor<2x8x4x4xf32>
    %11 = math.exp %10 : tensor<2x8x4x4xf32>
    %12 = ein.einsum "bhqk->bhq" %11 : (tensor<2x8x4x4xf32>) -> tensor<2x8x4xf32>
    %13 = ein.unsqueeze %12 axes [3] : (tensor<2x8x4xf32>) -> tensor<2x8x4x1xf32>
    %14 = ein.broadcast %13 to [2, 8, 4, 4] : (tensor<2x8x4x1xf32>) -> tensor<2x8x4x4xf32>
    %15 = arith.divf %11, %14 : tensor<2x8x4x4xf32>
    %16 = ein.einsum "bhqk,bkhd->bqhd" %15, %3 : (tensor<2x8x4x4xf32>, tensor<2x4x8x64xf32>) -> tensor<2x4x8x64xf32>
    %17 = ein.reshape %16 to [2, 4, 512] : (tensor<2x4x8x64xf32>) -> tensor<2x4x512xf32>
    %18 = ein.einsum "bsi,io->bso" %17, %1 : (tensor<2x4x512xf32>, tensor<512x512xf32>) -> tensor<2x4x512xf32>
    return %18 : tensor<2x4x512xf32>
  }
}

