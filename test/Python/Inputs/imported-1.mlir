#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<?x?xi64> {onnx.name = "i"}) -> (tensor<?x?xf32> {onnx.name = "y"}) {
    %cst = arith.constant dense_resource<w_t> : tensor<10x8xf32>
    %c9223372036854775807_i64 = arith.constant 9223372036854775807 : i64
    %0 = tensor.empty() : tensor<i64>
    %1 = linalg.fill ins(%c9223372036854775807_i64 : i64) outs(%0 : tensor<i64>) -> tensor<i64>
    %reduced = linalg.reduce { arith.minsi } ins(%arg0 : tensor<?x?xi64>) outs(%1 : tensor<i64>) dimensions = [0, 1] 
    %2 = ein.unsqueeze %reduced axes [0, 1] : (tensor<i64>) -> tensor<1x1xi64>
    %3 = ein.reshape %2 to [] : (tensor<1x1xi64>) -> tensor<i64>
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xi64>
    %c1 = arith.constant 1 : index
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?xi64>
    %4 = arith.muli %dim, %dim_0 : index
    %c0_1 = arith.constant 0 : index
    %5 = arith.cmpi eq, %4, %c0_1 : index
    %extracted = tensor.extract %3[] : tensor<i64>
    %6 = arith.index_cast %extracted : i64 to index
    %c-10 = arith.constant -10 : index
    %7 = arith.cmpi sge, %6, %c-10 : index
    %c10 = arith.constant 10 : index
    %8 = arith.cmpi slt, %6, %c10 : index
    %9 = arith.andi %7, %8 : i1
    %10 = arith.ori %5, %9 : i1
    einrt.assert %10, ["index ", " is out of range for extent 10"](%6)
    %c-9223372036854775808_i64 = arith.constant -9223372036854775808 : i64
    %11 = tensor.empty() : tensor<i64>
    %12 = linalg.fill ins(%c-9223372036854775808_i64 : i64) outs(%11 : tensor<i64>) -> tensor<i64>
    %reduced_2 = linalg.reduce { arith.maxsi } ins(%arg0 : tensor<?x?xi64>) outs(%12 : tensor<i64>) dimensions = [0, 1] 
    %13 = ein.unsqueeze %reduced_2 axes [0, 1] : (tensor<i64>) -> tensor<1x1xi64>
    %14 = ein.reshape %13 to [] : (tensor<1x1xi64>) -> tensor<i64>
    %extracted_3 = tensor.extract %14[] : tensor<i64>
    %15 = arith.index_cast %extracted_3 : i64 to index
    %c-10_4 = arith.constant -10 : index
    %16 = arith.cmpi sge, %15, %c-10_4 : index
    %c10_5 = arith.constant 10 : index
    %17 = arith.cmpi slt, %15, %c10_5 : index
    %18 = arith.andi %16, %17 : i1
    %19 = arith.ori %5, %18 : i1
    einrt.assert %19, ["index ", " is out of range for extent 10"](%15)
    %c10_6 = arith.constant 10 : index
    %c0_7 = arith.constant 0 : index
    %20 = tensor.empty(%dim, %dim_0) : tensor<?x?x8xf32>
    %21 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x?xi64>) outs(%20 : tensor<?x?x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %24 = linalg.index 0 : index
      %25 = linalg.index 1 : index
      %26 = linalg.index 2 : index
      %27 = arith.index_cast %in : i64 to index
      %28 = arith.cmpi slt, %27, %c0_7 : index
      %29 = arith.addi %27, %c10_6 : index
      %30 = arith.select %28, %29, %27 : index
      %extracted_8 = tensor.extract %cst[%30, %26] {ein.in_bounds} : tensor<10x8xf32>
      linalg.yield %extracted_8 : f32
    } -> tensor<?x?x8xf32>
    %c8 = arith.constant 8 : index
    %22 = arith.muli %dim_0, %c8 : index
    %23 = ein.reshape %21 to [%dim, %22] : (tensor<?x?x8xf32>) -> tensor<?x?xf32>
    return %23 : tensor<?x?xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      w_t: "0x08000000000000000000803F0000004000004040000080400000A0400000C0400000E0400000004100001041000020410000304100004041000050410000604100007041000080410000884100009041000098410000A0410000A8410000B0410000B8410000C0410000C8410000D0410000D8410000E0410000E8410000F0410000F84100000042000004420000084200000C4200001042000014420000184200001C4200002042000024420000284200002C4200003042000034420000384200003C4200004042000044420000484200004C4200005042000054420000584200005C4200006042000064420000684200006C4200007042000074420000784200007C42000080420000824200008442000086420000884200008A4200008C4200008E42000090420000924200009442000096420000984200009A4200009C4200009E42"
    }
  }
#-}
