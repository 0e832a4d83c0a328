#loc = loc("encoder.onnx":0:0)
#loc2 = loc("encoder.onnx":3:1)
#loc3 = loc("encoder.onnx":4:1)
#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#loc18 = loc("Gather 'w'"(#loc2))
#loc19 = loc("Gather 'p'"(#loc3))
module {
  func.func @main(%arg0: tensor<?x?xi64> {ein.size_hint = array<i64: 1, 128>, onnx.name = "ids"} loc("encoder.onnx":0:0)) -> (tensor<?x?x32xf32> {onnx.name = "y"}) {
    %c1 = arith.constant 1 : index loc(#loc)
    %dim = tensor.dim %arg0, %c1 : tensor<?x?xi64> loc(#loc)
    %cst = arith.constant dense<[[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63]]> : tensor<1x64xi64> loc(#loc17)
    %c64 = arith.constant 64 : index loc(#loc)
    %0 = arith.minsi %c64, %dim : index loc(#loc)
    %extracted_slice = tensor.extract_slice %cst[0, 0] [1, %0] [1, 1] : tensor<1x64xi64> to tensor<1x?xi64> loc(#loc17)
    %cst_0 = arith.constant dense_resource<w_words_1> : tensor<8x32xf32> loc(#loc18)
    %c9223372036854775807_i64 = arith.constant 9223372036854775807 : i64 loc(#loc18)
    %1 = tensor.empty() : tensor<i64> loc(#loc18)
    %2 = linalg.fill ins(%c9223372036854775807_i64 : i64) outs(%1 : tensor<i64>) -> tensor<i64> loc(#loc18)
    %reduced = linalg.reduce { arith.minsi } ins(%arg0 : tensor<?x?xi64>) outs(%2 : tensor<i64>) dimensions = [0, 1]  loc(#loc18)
    %3 = ein.unsqueeze %reduced axes [0, 1] : (tensor<i64>) -> tensor<1x1xi64> loc(#loc18)
    %4 = ein.reshape %3 to [] : (tensor<1x1xi64>) -> tensor<i64> loc(#loc18)
    %c0 = arith.constant 0 : index loc(#loc)
    %dim_1 = tensor.dim %arg0, %c0 : tensor<?x?xi64> loc(#loc)
    %5 = arith.muli %dim_1, %dim : index loc(#loc)
    %c0_2 = arith.constant 0 : index loc(#loc)
    %6 = arith.cmpi eq, %5, %c0_2 : index loc(#loc)
    %extracted = tensor.extract %4[] : tensor<i64> loc(#loc)
    %7 = arith.index_cast %extracted : i64 to index loc(#loc)
    %c-8 = arith.constant -8 : index loc(#loc)
    %8 = arith.cmpi sge, %7, %c-8 : index loc(#loc)
    %c8 = arith.constant 8 : index loc(#loc)
    %9 = arith.cmpi slt, %7, %c8 : index loc(#loc)
    %10 = arith.andi %8, %9 : i1 loc(#loc)
    %11 = arith.ori %6, %10 : i1 loc(#loc)
    einrt.assert %11, ["index ", " is out of range for extent 8"](%7) loc(#loc18)
    %c-9223372036854775808_i64 = arith.constant -9223372036854775808 : i64 loc(#loc18)
    %12 = tensor.empty() : tensor<i64> loc(#loc18)
    %13 = linalg.fill ins(%c-9223372036854775808_i64 : i64) outs(%12 : tensor<i64>) -> tensor<i64> loc(#loc18)
    %reduced_3 = linalg.reduce { arith.maxsi } ins(%arg0 : tensor<?x?xi64>) outs(%13 : tensor<i64>) dimensions = [0, 1]  loc(#loc18)
    %14 = ein.unsqueeze %reduced_3 axes [0, 1] : (tensor<i64>) -> tensor<1x1xi64> loc(#loc18)
    %15 = ein.reshape %14 to [] : (tensor<1x1xi64>) -> tensor<i64> loc(#loc18)
    %extracted_4 = tensor.extract %15[] : tensor<i64> loc(#loc)
    %16 = arith.index_cast %extracted_4 : i64 to index loc(#loc)
    %c-8_5 = arith.constant -8 : index loc(#loc)
    %17 = arith.cmpi sge, %16, %c-8_5 : index loc(#loc)
    %c8_6 = arith.constant 8 : index loc(#loc)
    %18 = arith.cmpi slt, %16, %c8_6 : index loc(#loc)
    %19 = arith.andi %17, %18 : i1 loc(#loc)
    %20 = arith.ori %6, %19 : i1 loc(#loc)
    einrt.assert %20, ["index ", " is out of range for extent 8"](%16) loc(#loc18)
    %cst_7 = arith.constant dense<0> : tensor<i64> loc(#loc18)
    %21 = ein.broadcast %cst_7 to [%dim_1, %dim] : (tensor<i64>) -> tensor<?x?xi64> loc(#loc18)
    %22 = arith.cmpi slt, %arg0, %21 : tensor<?x?xi64> loc(#loc18)
    %cst_8 = arith.constant dense<8> : tensor<i64> loc(#loc18)
    %23 = ein.broadcast %cst_8 to [%dim_1, %dim] : (tensor<i64>) -> tensor<?x?xi64> loc(#loc18)
    %24 = arith.addi %arg0, %23 : tensor<?x?xi64> loc(#loc18)
    %25 = arith.select %22, %24, %arg0 : tensor<?x?xi1>, tensor<?x?xi64> loc(#loc18)
    %26 = tensor.empty(%dim_1, %dim) : tensor<?x?x32xf32> loc(#loc18)
    %27 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%25 : tensor<?x?xi64>) outs(%26 : tensor<?x?x32xf32>) {
    ^bb0(%in: i64 loc("Gather 'w'"(#loc2)), %out: f32 loc("Gather 'w'"(#loc2))):
      %153 = linalg.index 0 : index loc(#loc18)
      %154 = linalg.index 1 : index loc(#loc18)
      %155 = linalg.index 2 : index loc(#loc18)
      %156 = arith.index_cast %in : i64 to index loc(#loc18)
      %extracted_57 = tensor.extract %cst_0[%156, %155] {ein.in_bounds} : tensor<8x32xf32> loc(#loc18)
      linalg.yield %extracted_57 : f32 loc(#loc18)
    } -> tensor<?x?x32xf32> loc(#loc18)
    %cst_9 = arith.constant dense_resource<w_places_1> : tensor<64x32xf32> loc(#loc19)
    %c9223372036854775807_i64_10 = arith.constant 9223372036854775807 : i64 loc(#loc19)
    %28 = tensor.empty() : tensor<i64> loc(#loc19)
    %29 = linalg.fill ins(%c9223372036854775807_i64_10 : i64) outs(%28 : tensor<i64>) -> tensor<i64> loc(#loc19)
    %reduced_11 = linalg.reduce { arith.minsi } ins(%extracted_slice : tensor<1x?xi64>) outs(%29 : tensor<i64>) dimensions = [0, 1]  loc(#loc19)
    %30 = ein.unsqueeze %reduced_11 axes [0, 1] : (tensor<i64>) -> tensor<1x1xi64> loc(#loc19)
    %31 = ein.reshape %30 to [] : (tensor<1x1xi64>) -> tensor<i64> loc(#loc19)
    %c0_12 = arith.constant 0 : index loc(#loc)
    %32 = arith.cmpi eq, %0, %c0_12 : index loc(#loc)
    %extracted_13 = tensor.extract %31[] : tensor<i64> loc(#loc)
    %33 = arith.index_cast %extracted_13 : i64 to index loc(#loc)
    %c-64 = arith.constant -64 : index loc(#loc)
    %34 = arith.cmpi sge, %33, %c-64 : index loc(#loc)
    %c64_14 = arith.constant 64 : index loc(#loc)
    %35 = arith.cmpi slt, %33, %c64_14 : index loc(#loc)
    %36 = arith.andi %34, %35 : i1 loc(#loc)
    %37 = arith.ori %32, %36 : i1 loc(#loc)
    einrt.assert %37, ["index ", " is out of range for extent 64"](%33) loc(#loc19)
    %c-9223372036854775808_i64_15 = arith.constant -9223372036854775808 : i64 loc(#loc19)
    %38 = tensor.empty() : tensor<i64> loc(#loc19)
    %39 = linalg.fill ins(%c-9223372036854775808_i64_15 : i64) outs(%38 : tensor<i64>) -> tensor<i64> loc(#loc19)
    %reduced_16 = linalg.reduce { arith.maxsi } ins(%extracted_slice : tensor<1x?xi64>) outs(%39 : tensor<i64>) dimensions = [0, 1]  loc(#loc19)
    %40 = ein.unsqueeze %reduced_16 axes [0, 1] : (tensor<i64>) -> tensor<1x1xi64> loc(#loc19)
    %41 = ein.reshape %40 to [] : (tensor<1x1xi64>) -> tensor<i64> loc(#loc19)
    %extracted_17 = tensor.extract %41[] : tensor<i64> loc(#loc)
    %42 = arith.index_cast %extracted_17 : i64 to index loc(#loc)
    %c-64_18 = arith.constant -64 : index loc(#loc)
    %43 = arith.cmpi sge, %42, %c-64_18 : index loc(#loc)
    %c64_19 = arith.constant 64 : index loc(#loc)
    %44 = arith.cmpi slt, %42, %c64_19 : index loc(#loc)
    %45 = arith.andi %43, %44 : i1 loc(#loc)
    %46 = arith.ori %32, %45 : i1 loc(#loc)
    einrt.assert %46, ["index ", " is out of range for extent 64"](%42) loc(#loc19)
    %cst_20 = arith.constant dense<0> : tensor<i64> loc(#loc19)
    %47 = ein.broadcast %cst_20 to [1, %0] : (tensor<i64>) -> tensor<1x?xi64> loc(#loc19)
    %48 = arith.cmpi slt, %extracted_slice, %47 : tensor<1x?xi64> loc(#loc19)
    %cst_21 = arith.constant dense<64> : tensor<i64> loc(#loc19)
    %49 = ein.broadcast %cst_21 to [1, %0] : (tensor<i64>) -> tensor<1x?xi64> loc(#loc19)
    %50 = arith.addi %extracted_slice, %49 : tensor<1x?xi64> loc(#loc19)
    %51 = arith.select %48, %50, %extracted_slice : tensor<1x?xi1>, tensor<1x?xi64> loc(#loc19)
    %52 = tensor.empty(%0) : tensor<1x?x32xf32> loc(#loc19)
    %53 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%51 : tensor<1x?xi64>) outs(%52 : tensor<1x?x32xf32>) {
    ^bb0(%in: i64 loc("Gather 'p'"(#loc3)), %out: f32 loc("Gather 'p'"(#loc3))):
      %153 = linalg.index 0 : index loc(#loc19)
      %154 = linalg.index 1 : index loc(#loc19)
      %155 = linalg.index 2 : index loc(#loc19)
      %156 = arith.index_cast %in : i64 to index loc(#loc19)
      %extracted_57 = tensor.extract %cst_9[%156, %155] {ein.in_bounds} : tensor<64x32xf32> loc(#loc19)
      linalg.yield %extracted_57 : f32 loc(#loc19)
    } -> tensor<1x?x32xf32> loc(#loc19)
    %54 = arith.cmpi eq, %0, %dim : index loc(#loc)
    einrt.assert %54, ["cannot broadcast extents ", " and ", ""](%dim, %0) loc(#loc20)
    %55 = ein.broadcast %53 to [%dim_1, %dim, 32] : (tensor<1x?x32xf32>) -> tensor<?x?x32xf32> loc(#loc20)
    %56 = arith.addf %27, %55 : tensor<?x?x32xf32> loc(#loc20)
    %cst_22 = arith.constant dense<[5.000000e-01, 0.000000e+00, 0.000000e+00, -1.250000e-01, 0.000000e+00, 1.250000e-01, -5.000000e-01, -5.000000e-01, 3.750000e-01, -3.750000e-01, 5.000000e-01, 0.000000e+00, -2.500000e-01, 1.250000e-01, -1.250000e-01, -5.000000e-01, 5.000000e-01, 1.250000e-01, 5.000000e-01, 3.750000e-01, -2.500000e-01, -2.500000e-01, 1.250000e-01, 0.000000e+00, -5.000000e-01, 5.000000e-01, 0.000000e+00, 2.500000e-01, 5.000000e-01, -3.750000e-01, 5.000000e-01, 5.000000e-01]> : tensor<32xf32> loc(#loc21)
    %cst_23 = arith.constant dense<[1.250000e-01, -1.250000e-01, 1.250000e-01, 3.750000e-01, -5.000000e-01, 0.000000e+00, -5.000000e-01, 3.750000e-01, 0.000000e+00, 5.000000e-01, 0.000000e+00, 5.000000e-01, 3.750000e-01, 3.750000e-01, 2.500000e-01, -2.500000e-01, -2.500000e-01, 5.000000e-01, 5.000000e-01, -3.750000e-01, -3.750000e-01, -2.500000e-01, -5.000000e-01, 1.250000e-01, 5.000000e-01, 2.500000e-01, -3.750000e-01, -5.000000e-01, 5.000000e-01, -2.500000e-01, 3.750000e-01, -1.250000e-01]> : tensor<32xf32> loc(#loc21)
    %cst_24 = arith.constant 0.000000e+00 : f32 loc(#loc21)
    %57 = tensor.empty(%dim_1, %dim) : tensor<?x?xf32> loc(#loc21)
    %58 = linalg.fill ins(%cst_24 : f32) outs(%57 : tensor<?x?xf32>) -> tensor<?x?xf32> loc(#loc21)
    %reduced_25 = linalg.reduce { arith.addf } ins(%56 : tensor<?x?x32xf32>) outs(%58 : tensor<?x?xf32>) dimensions = [2]  loc(#loc21)
    %59 = ein.unsqueeze %reduced_25 axes [2] : (tensor<?x?xf32>) -> tensor<?x?x1xf32> loc(#loc21)
    %cst_26 = arith.constant dense<3.200000e+01> : tensor<f32> loc(#loc21)
    %60 = ein.broadcast %cst_26 to [%dim_1, %dim, 1] : (tensor<f32>) -> tensor<?x?x1xf32> loc(#loc21)
    %61 = arith.divf %59, %60 : tensor<?x?x1xf32> loc(#loc21)
    %62 = ein.broadcast %61 to [%dim_1, %dim, 32] : (tensor<?x?x1xf32>) -> tensor<?x?x32xf32> loc(#loc21)
    %63 = arith.subf %56, %62 : tensor<?x?x32xf32> loc(#loc21)
    %64 = arith.mulf %63, %63 : tensor<?x?x32xf32> loc(#loc21)
    %cst_27 = arith.constant 0.000000e+00 : f32 loc(#loc21)
    %65 = tensor.empty(%dim_1, %dim) : tensor<?x?xf32> loc(#loc21)
    %66 = linalg.fill ins(%cst_27 : f32) outs(%65 : tensor<?x?xf32>) -> tensor<?x?xf32> loc(#loc21)
    %reduced_28 = linalg.reduce { arith.addf } ins(%64 : tensor<?x?x32xf32>) outs(%66 : tensor<?x?xf32>) dimensions = [2]  loc(#loc21)
    %67 = ein.unsqueeze %reduced_28 axes [2] : (tensor<?x?xf32>) -> tensor<?x?x1xf32> loc(#loc21)
    %cst_29 = arith.constant dense<3.200000e+01> : tensor<f32> loc(#loc21)
    %68 = ein.broadcast %cst_29 to [%dim_1, %dim, 1] : (tensor<f32>) -> tensor<?x?x1xf32> loc(#loc21)
    %69 = arith.divf %67, %68 : tensor<?x?x1xf32> loc(#loc21)
    %cst_30 = arith.constant dense<1.000000e+00> : tensor<f32> loc(#loc21)
    %cst_31 = arith.constant dense<9.99999974E-6> : tensor<f32> loc(#loc21)
    %70 = ein.broadcast %cst_31 to [%dim_1, %dim, 1] : (tensor<f32>) -> tensor<?x?x1xf32> loc(#loc21)
    %71 = arith.addf %69, %70 : tensor<?x?x1xf32> loc(#loc21)
    %72 = math.sqrt %71 : tensor<?x?x1xf32> loc(#loc21)
    %73 = ein.broadcast %cst_30 to [%dim_1, %dim, 1] : (tensor<f32>) -> tensor<?x?x1xf32> loc(#loc21)
    %74 = arith.divf %73, %72 : tensor<?x?x1xf32> loc(#loc21)
    %75 = ein.broadcast %74 to [%dim_1, %dim, 32] : (tensor<?x?x1xf32>) -> tensor<?x?x32xf32> loc(#loc21)
    %76 = arith.mulf %63, %75 : tensor<?x?x32xf32> loc(#loc21)
    %77 = ein.broadcast %cst_22 to [%dim_1, %dim, 32] : (tensor<32xf32>) -> tensor<?x?x32xf32> loc(#loc21)
    %78 = arith.mulf %76, %77 : tensor<?x?x32xf32> loc(#loc21)
    %79 = ein.broadcast %cst_23 to [%dim_1, %dim, 32] : (tensor<32xf32>) -> tensor<?x?x32xf32> loc(#loc21)
    %80 = arith.addf %78, %79 : tensor<?x?x32xf32> loc(#loc21)
    %cst_32 = arith.constant 0x7FC00000 : f32 loc(#loc22)
    %81 = tensor.empty() : tensor<f32> loc(#loc22)
    %82 = linalg.fill ins(%cst_32 : f32) outs(%81 : tensor<f32>) -> tensor<f32> loc(#loc22)
    %reduced_33 = linalg.reduce { arith.minnumf } ins(%80 : tensor<?x?x32xf32>) outs(%82 : tensor<f32>) dimensions = [0, 1, 2]  loc(#loc22)
    %83 = ein.unsqueeze %reduced_33 axes [0, 1, 2] : (tensor<f32>) -> tensor<1x1x1xf32> loc(#loc22)
    %84 = ein.reshape %83 to [] : (tensor<1x1x1xf32>) -> tensor<f32> loc(#loc22)
    %cst_34 = arith.constant dense<0.000000e+00> : tensor<f32> loc(#loc22)
    %85 = arith.cmpf ogt, %84, %cst_34 : tensor<f32> loc(#loc22)
    %cst_35 = arith.constant dense<0.000000e+00> : tensor<f32> loc(#loc22)
    %86 = arith.select %85, %cst_35, %84 : tensor<i1>, tensor<f32> loc(#loc22)
    %cst_36 = arith.constant 0xFFC00000 : f32 loc(#loc22)
    %87 = tensor.empty() : tensor<f32> loc(#loc22)
    %88 = linalg.fill ins(%cst_36 : f32) outs(%87 : tensor<f32>) -> tensor<f32> loc(#loc22)
    %reduced_37 = linalg.reduce { arith.maxnumf } ins(%80 : tensor<?x?x32xf32>) outs(%88 : tensor<f32>) dimensions = [0, 1, 2]  loc(#loc22)
    %89 = ein.unsqueeze %reduced_37 axes [0, 1, 2] : (tensor<f32>) -> tensor<1x1x1xf32> loc(#loc22)
    %90 = ein.reshape %89 to [] : (tensor<1x1x1xf32>) -> tensor<f32> loc(#loc22)
    %cst_38 = arith.constant dense<0.000000e+00> : tensor<f32> loc(#loc22)
    %91 = arith.cmpf olt, %90, %cst_38 : tensor<f32> loc(#loc22)
    %cst_39 = arith.constant dense<0.000000e+00> : tensor<f32> loc(#loc22)
    %92 = arith.select %91, %cst_39, %90 : tensor<i1>, tensor<f32> loc(#loc22)
    %93 = arith.subf %92, %86 : tensor<f32> loc(#loc22)
    %cst_40 = arith.constant dense<0.000000e+00> : tensor<f32> loc(#loc22)
    %94 = arith.cmpf oeq, %93, %cst_40 : tensor<f32> loc(#loc22)
    %cst_41 = arith.constant dense<1.000000e+00> : tensor<f32> loc(#loc22)
    %95 = arith.select %94, %cst_41, %93 : tensor<i1>, tensor<f32> loc(#loc22)
    %cst_42 = arith.constant dense<2.550000e+02> : tensor<f32> loc(#loc22)
    %96 = arith.divf %95, %cst_42 : tensor<f32> loc(#loc22)
    %cst_43 = arith.constant dense<0.000000e+00> : tensor<f32> loc(#loc22)
    %97 = arith.divf %86, %96 : tensor<f32> loc(#loc22)
    %98 = arith.subf %cst_43, %97 : tensor<f32> loc(#loc22)
    %cst_44 = arith.constant dense<2.550000e+02> : tensor<f32> loc(#loc22)
    %99 = arith.cmpf ogt, %98, %cst_44 : tensor<f32> loc(#loc22)
    %cst_45 = arith.constant dense<2.550000e+02> : tensor<f32> loc(#loc22)
    %100 = arith.select %99, %cst_45, %98 : tensor<i1>, tensor<f32> loc(#loc22)
    %101 = math.roundeven %100 : tensor<f32> loc(#loc22)
    %102 = ein.broadcast %96 to [%dim_1, %dim, 32] : (tensor<f32>) -> tensor<?x?x32xf32> loc(#loc22)
    %103 = arith.divf %80, %102 : tensor<?x?x32xf32> loc(#loc22)
    %104 = math.roundeven %103 : tensor<?x?x32xf32> loc(#loc22)
    %105 = ein.broadcast %101 to [%dim_1, %dim, 32] : (tensor<f32>) -> tensor<?x?x32xf32> loc(#loc22)
    %106 = arith.addf %104, %105 : tensor<?x?x32xf32> loc(#loc22)
    %cst_46 = arith.constant dense<0.000000e+00> : tensor<f32> loc(#loc22)
    %107 = ein.broadcast %cst_46 to [%dim_1, %dim, 32] : (tensor<f32>) -> tensor<?x?x32xf32> loc(#loc22)
    %108 = arith.maxnumf %106, %107 : tensor<?x?x32xf32> loc(#loc22)
    %cst_47 = arith.constant dense<2.550000e+02> : tensor<f32> loc(#loc22)
    %109 = ein.broadcast %cst_47 to [%dim_1, %dim, 32] : (tensor<f32>) -> tensor<?x?x32xf32> loc(#loc22)
    %110 = arith.cmpf ogt, %108, %109 : tensor<?x?x32xf32> loc(#loc22)
    %cst_48 = arith.constant dense<2.550000e+02> : tensor<f32> loc(#loc22)
    %111 = ein.broadcast %cst_48 to [%dim_1, %dim, 32] : (tensor<f32>) -> tensor<?x?x32xf32> loc(#loc22)
    %112 = arith.select %110, %111, %108 : tensor<?x?x32xi1>, tensor<?x?x32xf32> loc(#loc22)
    %113 = arith.fptosi %112 : tensor<?x?x32xf32> to tensor<?x?x32xi32> loc(#loc22)
    %114 = arith.trunci %113 : tensor<?x?x32xi32> to tensor<?x?x32xi8> loc(#loc22)
    %115 = arith.fptosi %101 : tensor<f32> to tensor<i32> loc(#loc22)
    %116 = arith.trunci %115 : tensor<i32> to tensor<i8> loc(#loc22)
    %cst_49 = arith.constant dense_resource<w_W_1> : tensor<32x32xi8> loc(#loc23)
    %cst_50 = arith.constant dense<[1, 1, -1, -1, 0, 1, -2, -2, -2, -1, -2, -2, -1, -2, -1, 0, 1, 0, 1, -1, 0, -2, 1, -1, -2, -1, -2, 1, 0, 0, -1, 1]> : tensor<32xi8> loc(#loc23)
    %117 = arith.extui %114 : tensor<?x?x32xi8> to tensor<?x?x32xi32> loc(#loc23)
    %118 = arith.extsi %cst_49 : tensor<32x32xi8> to tensor<32x32xi32> loc(#loc23)
    %119 = ein.broadcast %116 to [1, 32] : (tensor<i8>) -> tensor<1x32xi8> loc(#loc23)
    %120 = arith.extui %119 : tensor<1x32xi8> to tensor<1x32xi32> loc(#loc23)
    %121 = ein.einsum "...mk,...kn->...mn" %120, %118 : (tensor<1x32xi32>, tensor<32x32xi32>) -> tensor<1x32xi32> loc(#loc23)
    %c0_i32 = arith.constant 0 : i32 loc(#loc23)
    %122 = tensor.empty(%dim_1, %dim) : tensor<?x?xi32> loc(#loc23)
    %123 = linalg.fill ins(%c0_i32 : i32) outs(%122 : tensor<?x?xi32>) -> tensor<?x?xi32> loc(#loc23)
    %reduced_51 = linalg.reduce { arith.addi {overflowFlags = #arith.overflow<none>} } ins(%117 : tensor<?x?x32xi32>) outs(%123 : tensor<?x?xi32>) dimensions = [2]  loc(#loc23)
    %124 = ein.unsqueeze %reduced_51 axes [2] : (tensor<?x?xi32>) -> tensor<?x?x1xi32> loc(#loc23)
    %125 = arith.extui %116 : tensor<i8> to tensor<i32> loc(#loc23)
    %cst_52 = arith.constant dense<32> : tensor<i64> loc(#loc23)
    %126 = arith.trunci %cst_52 : tensor<i64> to tensor<i32> loc(#loc23)
    %127 = arith.muli %125, %126 : tensor<i32> loc(#loc23)
    %128 = ein.broadcast %127 to [%dim_1, %dim, 1] : (tensor<i32>) -> tensor<?x?x1xi32> loc(#loc23)
    %129 = arith.subi %124, %128 : tensor<?x?x1xi32> loc(#loc23)
    %130 = arith.extsi %cst_50 : tensor<32xi8> to tensor<32xi32> loc(#loc23)
    %131 = ein.broadcast %129 to [%dim_1, %dim, 32] : (tensor<?x?x1xi32>) -> tensor<?x?x32xi32> loc(#loc23)
    %132 = ein.broadcast %130 to [%dim_1, %dim, 32] : (tensor<32xi32>) -> tensor<?x?x32xi32> loc(#loc23)
    %133 = arith.muli %131, %132 : tensor<?x?x32xi32> loc(#loc23)
    %134 = ein.broadcast %121 to [%dim_1, %dim, 32] : (tensor<1x32xi32>) -> tensor<?x?x32xi32> loc(#loc23)
    %135 = arith.addi %134, %133 : tensor<?x?x32xi32> loc(#loc23)
    %136 = ein.einsum "...mk,...kn->...mn" %117, %118 : (tensor<?x?x32xi32>, tensor<32x32xi32>) -> tensor<?x?x32xi32> loc(#loc23)
    %137 = arith.subi %136, %135 : tensor<?x?x32xi32> loc(#loc23)
    %138 = arith.sitofp %137 : tensor<?x?x32xi32> to tensor<?x?x32xf32> loc(#loc24)
    %cst_53 = arith.constant dense<[-1.250000e-01, 2.500000e-01, 2.500000e-01, -5.000000e-01, -2.500000e-01, 0.000000e+00, 0.000000e+00, 5.000000e-01, 5.000000e-01, 0.000000e+00, -2.500000e-01, -3.750000e-01, 1.250000e-01, 2.500000e-01, 1.250000e-01, 3.750000e-01, 5.000000e-01, 2.500000e-01, 3.750000e-01, 1.250000e-01, 3.750000e-01, 3.750000e-01, 1.250000e-01, -1.250000e-01, 1.250000e-01, -1.250000e-01, -5.000000e-01, 5.000000e-01, 0.000000e+00, -5.000000e-01, -3.750000e-01, 5.000000e-01]> : tensor<32xf32> loc(#loc25)
    %139 = ein.broadcast %96 to [32] : (tensor<f32>) -> tensor<32xf32> loc(#loc25)
    %140 = arith.mulf %139, %cst_53 : tensor<32xf32> loc(#loc25)
    %141 = ein.broadcast %140 to [%dim_1, %dim, 32] : (tensor<32xf32>) -> tensor<?x?x32xf32> loc(#loc26)
    %142 = arith.mulf %138, %141 : tensor<?x?x32xf32> loc(#loc26)
    %143 = ein.broadcast %cst_23 to [%dim_1, %dim, 32] : (tensor<32xf32>) -> tensor<?x?x32xf32> loc(#loc27)
    %144 = arith.addf %143, %142 : tensor<?x?x32xf32> loc(#loc27)
    %cst_54 = arith.constant dense<1.41421354> : tensor<f32> loc(#loc28)
    %145 = ein.broadcast %cst_54 to [%dim_1, %dim, 32] : (tensor<f32>) -> tensor<?x?x32xf32> loc(#loc28)
    %146 = arith.divf %144, %145 : tensor<?x?x32xf32> loc(#loc28)
    %147 = math.erf %146 : tensor<?x?x32xf32> loc(#loc29)
    %cst_55 = arith.constant dense<1.000000e+00> : tensor<f32> loc(#loc30)
    %148 = ein.broadcast %cst_55 to [%dim_1, %dim, 32] : (tensor<f32>) -> tensor<?x?x32xf32> loc(#loc30)
    %149 = arith.addf %147, %148 : tensor<?x?x32xf32> loc(#loc30)
    %150 = arith.mulf %144, %149 : tensor<?x?x32xf32> loc(#loc31)
    %cst_56 = arith.constant dense<5.000000e-01> : tensor<f32> loc(#loc32)
    %151 = ein.broadcast %cst_56 to [%dim_1, %dim, 32] : (tensor<f32>) -> tensor<?x?x32xf32> loc(#loc32)
    %152 = arith.mulf %150, %151 : tensor<?x?x32xf32> loc(#loc32)
    return %152 : tensor<?x?x32xf32> loc(#loc)
  } loc(#loc)

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00005           41  elementwise; loops d0=?; 4 lanes along d0
//      0.00007           87  elementwise; loops d0=?; 1 lanes along none
einrt.kernel @tuned.elementwise(%arg0: memref<*xi64>, %arg1: memref<*xi64>, %arg2: memref<*xi64>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>] {
  einrt.nest ()[s0, s1] -> (s0 * s1) {
    %0 = einrt.read %arg0 at (d0)[s0, s1] -> (d0) : i64
    %1 = einrt.read constant %arg1 at (d0)[s0, s1] -> (0) : i64
    %2 = arith.cmpi slt, %0, %1 : i64
    %c8_i64 = arith.constant 8 : i64
    %3 = arith.addi %0, %c8_i64 : i64
    %4 = arith.select %2, %3, %0 : i64
    einrt.write %4 to %arg2 at (d0)[s0, s1] -> (d0) : i64
  }
} plan #einrt.plan<elementwise {
  lanes = {loop = 0, step = 4},
  order = [0],
  tasks = {grains = [4], order = [0], points_per_thread = 12439, spare = [0], threads = 0}
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00055         9257  step 1 of 2, elementwise; loops d0=?; 4 lanes along d0 / step 2 of 2, elementwise; loops d0=? d1=32; 4 lanes along d1
//      0.00108        14177  step 1 of 2, elementwise; loops d0=?; 1 lanes along none / step 2 of 2, elementwise; loops d0=? d1=32; 4 lanes along d0
//      0.00056        36521  step 1 of 2, elementwise; loops d0=?; 4 lanes along d0 / step 2 of 2, elementwise; loops d0=? d1=32; 1 lanes along none
einrt.kernel @tuned.chain(%arg0: memref<*xi64>, %arg1: memref<*xi64>, %arg2: memref<*xf32>, %arg3: memref<*xf32>) sizes [#einrt.size<likely = 32, max = 64>] {
  %0 = einrt.temporary : memref<*xi64>
  einrt.nest ()[s0] -> (s0) shared [0] {
    %1 = einrt.read constant %arg0 at (d0)[s0] -> (d0) : i64
    %2 = einrt.read constant %arg1 at (d0)[s0] -> (0) : i64
    %3 = arith.cmpi slt, %1, %2 : i64
    %c64_i64 = arith.constant 64 : i64
    %4 = arith.addi %1, %c64_i64 : i64
    %5 = arith.select %3, %4, %1 : i64
    einrt.write %5 to %0 at (d0)[s0] -> (d0) : i64
  }
  einrt.nest ()[s0] -> (s0, 32) shared [0] {
    %1 = einrt.read %0 at (d0, d1)[s0] -> (d0) : i64
    %2 = arith.index_cast %1 : i64 to index
    %3 = einrt.position (d0, d1)[s0] -> (d1)
    %4 = einrt.gather %arg2[%2, %3] at (d0, d1)[s0] -> (d0 * 32 + d1) : f32
    einrt.write %4 to %arg3 at (d0, d1)[s0] -> (d0 * 32 + d1) : f32
  }
} plan #einrt.plan<chain {
  steps = [
    #einrt.plan<elementwise {
      lanes = {loop = 0, step = 4},
      order = [0],
      tasks = {grains = [4], order = [0]}
    }>,
    #einrt.plan<elementwise {
      lanes = {loop = 1, step = 4},
      order = [0, 1],
      tasks = {grains = [1, 4], order = [0, 1]}
    }>
  ],
  task_bytes = 131072,
  tasks = {points_per_thread = 2424, spare = [0], threads = 0}
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00176        24810  step 1 of 5, elementwise; loops d0=? d1=? d2=32; 4 lanes along d2 / step 2 of 5, reduction; loops d0=?/256 k1=32 d2=?/8; 8 lanes along k1; tile 2x4 along d2,d0; buffers the sums; has an epilogue / step 3 of 5, elementwise; loops d0=? d1=32 d2=?; 8 lanes along d1 / step 4 of 5, dot products; loops d0=?/256 k1=32 d2=?/4; 8 lanes along k1; tile 2x4 along d2,d0; buffers the sums; has an epilogue / step 5 of 5, elementwise; loops d0=? d1=32 d2=?; 8 lanes along d1
//      0.00555        54291  step 1 of 5, elementwise; loops d0=? d1=? d2=32; 4 lanes along d1 / step 2 of 5, reduction; loops d0=?/256 k1=32 d2=?/4; 8 lanes along k1; tile 2x2 along d2,d0; buffers the sums; has an epilogue / step 3 of 5, elementwise; loops d0=? d1=32 d2=?; 1 lanes along none / step 4 of 5, dot products; loops d0=?/256 k1=32 d2=?/4; 8 lanes along k1; tile 2x2 along d2,d0; buffers the sums; has an epilogue / step 5 of 5, elementwise; loops d0=? d1=32 d2=?; 1 lanes along none
//      0.00874       100802  step 1 of 5, elementwise; loops d0=? d1=? d2=32; 4 lanes along d0 / step 2 of 5, reduction; loops d0=?/256 k1=32 d2=?/8; 8 lanes along k1; tile 2x4 along d2,d0; buffers the sums; has an epilogue / step 3 of 5, elementwise; loops d0=? d1=32 d2=?; 8 lanes along d0 / step 4 of 5, dot products; loops d0=?/256 k1=32 d2=?/4; 8 lanes along k1; tile 2x4 along d2,d0; buffers the sums; has an epilogue / step 5 of 5, elementwise; loops d0=? d1=32 d2=?; 8 lanes along d0
einrt.kernel @tuned.chain_3(%arg0: memref<*xi64>, %arg1: memref<*xf32>, %arg2: memref<*xf32>, %arg3: memref<*xf32>, %arg4: memref<*xf32>, %arg5: memref<*xf32>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>] {
  %0 = einrt.temporary : memref<*xf32>
  %1 = einrt.temporary : memref<*xf32>
  %2 = einrt.temporary : memref<*xf32>
  %3 = einrt.temporary : memref<*xf32>
  einrt.nest ()[s0, s1] -> (s0, s1, 32) shared [0, 1] {
    %4 = einrt.read %arg0 at (d0, d1, d2)[s0, s1] -> (d0 * s1 + d1) : i64
    %5 = arith.index_cast %4 : i64 to index
    %6 = einrt.position (d0, d1, d2)[s0, s1] -> (d2)
    %7 = einrt.gather %arg1[%5, %6] at (d0, d1)[s0, s1] -> (d0 * 32 + d1) : f32
    %8 = einrt.read %arg2 at (d0, d1, d2)[s0, s1] -> (d1 * 32 + d2) : f32
    %9 = arith.addf %7, %8 : f32
    einrt.write %9 to %3 at (d0, d1, d2)[s0, s1] -> (d0 * (s1 * 32) + d1 * 32 + d2) : f32
  }
  einrt.nest ()[s0, s1] -> (s1, 32, s0) shared [2, 0] {
    %4 = einrt.read %3 at (d0, d1, d2)[s0, s1] -> (d0 * 32 + d1 + d2 * (s1 * 32)) : f32
    %5 = einrt.sum "add" identity(0.000000e+00 : f32) over [1] of %4 : f32
    %cst = arith.constant 3.200000e+01 : f32
    %6 = arith.divf %5, %cst : f32
    einrt.write %6 to %2 at (d0, d1, d2)[s0, s1] -> (d0 + d2 * s1) : f32
  }
  einrt.nest ()[s0, s1] -> (s1, 32, s0) shared [2, 0] {
    %4 = einrt.read %3 at (d0, d1, d2)[s0, s1] -> (d0 * 32 + d1 + d2 * (s1 * 32)) : f32
    %5 = einrt.read %2 at (d0, d1, d2)[s0, s1] -> (d0 + d2 * s1) : f32
    %6 = arith.subf %4, %5 : f32
    einrt.write %6 to %1 at (d0, d1, d2)[s0, s1] -> (d0 * 32 + d1 + d2 * (s1 * 32)) : f32
  }
  einrt.nest ()[s0, s1] -> (s1, 32, s0) shared [2, 0] {
    %4 = einrt.read %1 at (d0, d1, d2)[s0, s1] -> (d0 * 32 + d1 + d2 * (s1 * 32)) : f32
    %5 = einrt.read %1 at (d0, d1, d2)[s0, s1] -> (d0 * 32 + d1 + d2 * (s1 * 32)) : f32
    %6 = einrt.sum "add" identity(0.000000e+00 : f32) over [1] of %4, %5 : f32
    %cst = arith.constant 1.000000e+00 : f32
    %cst_0 = arith.constant 3.200000e+01 : f32
    %7 = arith.divf %6, %cst_0 : f32
    %cst_1 = arith.constant 9.99999974E-6 : f32
    %8 = arith.addf %7, %cst_1 : f32
    %9 = math.sqrt %8 : f32
    %10 = arith.divf %cst, %9 : f32
    einrt.write %10 to %0 at (d0, d1, d2)[s0, s1] -> (d0 + d2 * s1) : f32
  }
  einrt.nest ()[s0, s1] -> (s1, 32, s0) shared [2, 0] {
    %4 = einrt.read %1 at (d0, d1, d2)[s0, s1] -> (d0 * 32 + d1 + d2 * (s1 * 32)) : f32
    %5 = einrt.read %0 at (d0, d1, d2)[s0, s1] -> (d0 + d2 * s1) : f32
    %6 = arith.mulf %4, %5 : f32
    %7 = einrt.read constant %arg3 at (d0, d1, d2)[s0, s1] -> (d1) : f32
    %8 = arith.mulf %6, %7 : f32
    %9 = einrt.read constant %arg4 at (d0, d1, d2)[s0, s1] -> (d1) : f32
    %10 = arith.addf %8, %9 : f32
    einrt.write %10 to %arg5 at (d0, d1, d2)[s0, s1] -> (d0 * 32 + d1 + d2 * (s1 * 32)) : f32
  }
} plan #einrt.plan<chain {
  steps = [
    #einrt.plan<elementwise {
      lanes = {loop = 2, step = 4},
      order = [1, 2, 0],
      tasks = {grains = [1, 1, 4], order = [1, 2, 0]}
    }>,
    #einrt.plan<reduction {
      blocks = [256, 32, 8],
      order = [2, 0, 1],
      sum_buffer = {
        copy = {
          lanes = {loop = 0, step = 8},
          order = [2, 0]
        },
        layout = [[2, 0]]
      },
      tasks = {bounds = [256, 0, 8], grains = [4, 8, 2], order = [2, 0]},
      tile = {
        column_loop = 0,
        columns = 4,
        lanes = {loop = 1, step = 8},
        order = [2, 0, 1],
        row_loop = 2,
        rows = 2,
        unroll = 4
      }
    }>,
    #einrt.plan<elementwise {
      lanes = {loop = 1, step = 8},
      order = [2, 0, 1],
      tasks = {grains = [1, 8, 1], order = [2, 0, 1]},
      unroll = 4
    }>,
    #einrt.plan<product {
      blocks = [256, 32, 4],
      order = [2, 0, 1],
      sum_buffer = {
        copy = {
          lanes = {loop = 0, step = 8},
          order = [2, 0]
        },
        layout = [[2, 0]]
      },
      tasks = {bounds = [256, 0, 4], grains = [4, 8, 2], order = [2, 0]},
      tile = {
        column_loop = 0,
        columns = 4,
        lanes = {loop = 1, step = 8},
        order = [2, 0, 1],
        row_loop = 2,
        rows = 2,
        unroll = 4
      }
    }>,
    #einrt.plan<elementwise {
      lanes = {loop = 1, step = 8},
      order = [2, 0, 1],
      tasks = {grains = [1, 8, 1], order = [2, 0, 1]}
    }>
  ],
  task_bytes = 131072,
  tasks = {points_per_thread = 833, spare = [0, 1], threads = 0}
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00002           55  elementwise; loops; 1 lanes along none
einrt.kernel @tuned.elementwise_6(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>) {
  einrt.nest () -> () {
    %cst = arith.constant 0.000000e+00 : f32
    %0 = einrt.read %arg0 at () -> (0) : f32
    %1 = einrt.read %arg1 at () -> (0) : f32
    %2 = arith.divf %0, %1 : f32
    %3 = arith.subf %cst, %2 : f32
    %cst_0 = arith.constant 2.550000e+02 : f32
    %4 = arith.cmpf ogt, %3, %cst_0 : f32
    %5 = arith.divf %0, %1 : f32
    %6 = arith.subf %cst, %5 : f32
    %7 = arith.select %4, %cst_0, %6 : f32
    %8 = math.roundeven %7 : f32
    einrt.write %8 to %arg2 at () -> (0) : f32
  }
} plan #einrt.plan<elementwise {}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00045         3082  elementwise; loops d0=?; 8 lanes along d0
//      0.00202        24106  elementwise; loops d0=?; 1 lanes along none
einrt.kernel @tuned.elementwise_7(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>, %arg3: memref<*xi8>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>] {
  einrt.nest ()[s0, s1] -> ((s0 * s1) * 32) {
    %0 = einrt.read %arg0 at (d0)[s0, s1] -> (d0) : f32
    %1 = einrt.read %arg1 at (d0)[s0, s1] -> (0) : f32
    %2 = arith.divf %0, %1 : f32
    %3 = math.roundeven %2 : f32
    %4 = einrt.read %arg2 at (d0)[s0, s1] -> (0) : f32
    %5 = arith.addf %3, %4 : f32
    %cst = arith.constant 0.000000e+00 : f32
    %6 = arith.maxnumf %5, %cst : f32
    %cst_0 = arith.constant 2.550000e+02 : f32
    %7 = arith.cmpf ogt, %6, %cst_0 : f32
    %8 = arith.divf %0, %1 : f32
    %9 = math.roundeven %8 : f32
    %10 = arith.addf %9, %4 : f32
    %11 = arith.maxnumf %10, %cst : f32
    %12 = arith.select %7, %cst_0, %11 : f32
    %13 = arith.fptosi %12 : f32 to i32
    %14 = arith.trunci %13 : i32 to i8
    einrt.write %14 to %arg3 at (d0)[s0, s1] -> (d0) : i8
  }
} plan #einrt.plan<elementwise {
  lanes = {loop = 0, step = 8},
  order = [0],
  tasks = {grains = [8], order = [0], points_per_thread = 3338, spare = [0], threads = 0}
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00002           24  elementwise; loops; 1 lanes along none
einrt.kernel @tuned.elementwise_8(%arg0: memref<*xf32>, %arg1: memref<*xi8>) {
  einrt.nest () -> () {
    %0 = einrt.read %arg0 at () -> (0) : f32
    %1 = arith.fptosi %0 : f32 to i32
    %2 = arith.trunci %1 : i32 to i8
    einrt.write %2 to %arg1 at () -> (0) : i8
  }
} plan #einrt.plan<elementwise {unroll = 4}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00002           24  elementwise; loops; 1 lanes along none
einrt.kernel @tuned.elementwise_10(%arg0: memref<*xi8>, %arg1: memref<*xi32>) {
  einrt.nest () -> () {
    %0 = einrt.read %arg0 at () -> (0) : i8
    %1 = arith.extui %0 : i8 to i32
    %c32_i32 = arith.constant 32 : i32
    %2 = arith.muli %1, %c32_i32 : i32
    einrt.write %2 to %arg1 at () -> (0) : i32
  }
} plan #einrt.plan<elementwise {unroll = 4}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00006           29  elementwise; loops d0=?; 8 lanes along d0
//      0.00008           70  elementwise; loops d0=?; 1 lanes along none
einrt.kernel @tuned.elementwise_11(%arg0: memref<*xi32>, %arg1: memref<*xi32>, %arg2: memref<*xi32>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>] {
  einrt.nest ()[s0, s1] -> (s0 * s1) {
    %0 = einrt.read %arg0 at (d0)[s0, s1] -> (d0) : i32
    %1 = einrt.read %arg1 at (d0)[s0, s1] -> (0) : i32
    %2 = arith.subi %0, %1 : i32
    einrt.write %2 to %arg2 at (d0)[s0, s1] -> (d0) : i32
  }
} plan #einrt.plan<elementwise {
  lanes = {loop = 0, step = 8},
  order = [0],
  tasks = {grains = [8], order = [0], points_per_thread = 23443, spare = [0], threads = 0},
  unroll = 4
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00031         2861  step 1 of 2, elementwise; loops d0=32; 8 lanes along d0 / step 2 of 2, elementwise; loops d0=? d1=32; 8 lanes along d1
//      0.00176        15743  step 1 of 2, elementwise; loops d0=32; 1 lanes along none / step 2 of 2, elementwise; loops d0=? d1=32; 1 lanes along none
//      0.00198        16089  step 1 of 2, elementwise; loops d0=32; 8 lanes along d0 / step 2 of 2, elementwise; loops d0=? d1=32; 8 lanes along d0
einrt.kernel @tuned.chain_13(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>, %arg3: memref<*xf32>, %arg4: memref<*xi32>, %arg5: memref<*xi32>, %arg6: memref<*xi32>, %arg7: memref<*xi32>, %arg8: memref<*xf32>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>] {
  einrt.nest ()[s0, s1] -> (32) shared [0] {
    %0 = einrt.read %arg0 at (d0)[s0, s1] -> (0) : f32
    %1 = einrt.read constant %arg1 at (d0)[s0, s1] -> (d0) : f32
    %2 = arith.mulf %0, %1 : f32
    einrt.write %2 to %arg2 at (d0)[s0, s1] -> (d0) : f32
  }
  einrt.nest ()[s0, s1] -> (s0 * s1, 32) shared [1] {
    %0 = einrt.read constant %arg3 at (d0, d1)[s0, s1] -> (d1) : f32
    %1 = einrt.read %arg4 at (d0, d1)[s0, s1] -> (d0 * 32 + d1) : i32
    %2 = einrt.read %arg5 at (d0, d1)[s0, s1] -> (d1) : i32
    %3 = einrt.read %arg6 at (d0, d1)[s0, s1] -> (d0) : i32
    %4 = einrt.read constant %arg7 at (d0, d1)[s0, s1] -> (d1) : i32
    %5 = arith.muli %3, %4 : i32
    %6 = arith.addi %2, %5 : i32
    %7 = arith.subi %1, %6 : i32
    %8 = arith.sitofp %7 : i32 to f32
    %9 = einrt.read %arg2 at (d0, d1)[s0, s1] -> (d1) : f32
    %10 = arith.mulf %8, %9 : f32
    %11 = arith.addf %0, %10 : f32
    einrt.write %11 to %arg8 at (d0, d1)[s0, s1] -> (d0 * 32 + d1) : f32
  }
} plan #einrt.plan<chain {
  steps = [
    #einrt.plan<elementwise {
      lanes = {loop = 0, step = 8},
      order = [0],
      tasks = {grains = [8], order = [0]},
      unroll = 4
    }>,
    #einrt.plan<elementwise {
      lanes = {loop = 1, step = 8},
      order = [0, 1],
      tasks = {grains = [1, 8], order = [0, 1]}
    }>
  ],
  task_bytes = 131072
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00265         2179  elementwise; loops d0=? d1=32; 8 lanes along d1
//      0.00507         6702  elementwise; loops d0=? d1=32; 8 lanes along d0
//      0.01485        15203  elementwise; loops d0=? d1=32; 1 lanes along none
einrt.kernel @tuned.elementwise_14(%arg0: memref<*xf32>, %arg1: memref<*xi32>, %arg2: memref<*xi32>, %arg3: memref<*xi32>, %arg4: memref<*xi32>, %arg5: memref<*xf32>, %arg6: memref<*xf32>, %arg7: memref<*xf32>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>] {
  einrt.nest ()[s0, s1] -> (s0 * s1, 32) {
    %0 = einrt.read constant %arg0 at (d0, d1)[s0, s1] -> (d1) : f32
    %1 = einrt.read %arg1 at (d0, d1)[s0, s1] -> (d0 * 32 + d1) : i32
    %2 = einrt.read %arg2 at (d0, d1)[s0, s1] -> (d1) : i32
    %3 = einrt.read %arg3 at (d0, d1)[s0, s1] -> (d0) : i32
    %4 = einrt.read constant %arg4 at (d0, d1)[s0, s1] -> (d1) : i32
    %5 = arith.muli %3, %4 : i32
    %6 = arith.addi %2, %5 : i32
    %7 = arith.subi %1, %6 : i32
    %8 = arith.sitofp %7 : i32 to f32
    %9 = einrt.read %arg5 at (d0, d1)[s0, s1] -> (d1) : f32
    %10 = arith.mulf %8, %9 : f32
    %11 = arith.addf %0, %10 : f32
    %12 = einrt.read %arg6 at (d0, d1)[s0, s1] -> (d0 * 32 + d1) : f32
    %cst = arith.constant 1.41421354 : f32
    %13 = arith.divf %12, %cst : f32
    %14 = math.erf %13 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %15 = arith.addf %14, %cst_0 : f32
    %16 = arith.mulf %11, %15 : f32
    %cst_1 = arith.constant 5.000000e-01 : f32
    %17 = arith.mulf %16, %cst_1 : f32
    einrt.write %17 to %arg7 at (d0, d1)[s0, s1] -> (d0 * 32 + d1) : f32
  }
} plan #einrt.plan<elementwise {
  lanes = {loop = 1, step = 8},
  order = [0, 1],
  tasks = {grains = [1, 8], order = [0, 1], points_per_thread = 4734, spare = [0, 1], threads = 0}
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00004          163  matrix-vector product; loops d0=16 d1=2 k2=8; 8 lanes along d0; tile 2x2 along d1,d0; packs lhs
//      0.00004          163  matrix-vector product; loops d0=16 d1=2 k2=8; 8 lanes along d0; tile 2x2 along d1,d0; packs lhs
//      0.00004          181  matrix-vector product; loops d0=16 d1=2 k2=8; 8 lanes along d0; tile 2x2 along d1,d0
einrt.kernel @tuned.byte_product(%arg0: memref<*xi8>, %arg1: memref<*xi32>, %arg2: memref<*xi32>) {
  einrt.nest () -> (16, 2, 8) {
    %0 = einrt.read %arg0 at (d0, d1, d2) -> (0) : i8
    %1 = arith.extui %0 : i8 to i32
    %c0_i32 = arith.constant 0 : i32
    %2 = arith.shli %1, %c0_i32 : i32
    %3 = einrt.read %arg0 at (d0, d1, d2) -> (0) : i8
    %4 = arith.extui %3 : i8 to i32
    %c8_i32 = arith.constant 8 : i32
    %5 = arith.shli %4, %c8_i32 : i32
    %6 = arith.ori %2, %5 : i32
    %7 = einrt.read %arg0 at (d0, d1, d2) -> (0) : i8
    %8 = arith.extui %7 : i8 to i32
    %c16_i32 = arith.constant 16 : i32
    %9 = arith.shli %8, %c16_i32 : i32
    %10 = arith.ori %6, %9 : i32
    %11 = einrt.read %arg0 at (d0, d1, d2) -> (0) : i8
    %12 = arith.extui %11 : i8 to i32
    %c24_i32 = arith.constant 24 : i32
    %13 = arith.shli %12, %c24_i32 : i32
    %14 = arith.ori %10, %13 : i32
    %15 = einrt.read constant %arg1 at (d0, d1, d2) -> (d0 + d1 * 128 + d2 * 16) : i32
    %16 = einrt.sum "add" identity(0 : i32) over [2] of %14, %15 {signed_bytes = array<i1: false, true>} : i32
    einrt.write %16 to %arg2 at (d0, d1, d2) -> (d0 + d1 * 16) : i32
  }
} plan #einrt.plan<product {
  blocks = [16, 2, 8],
  column_factor = 1,
  order = [1, 2, 0],
  pack_lhs = {},
  tasks = {bounds = [16, 2, 0], grains = [16, 2, 1], order = [1, 0]},
  tile = {
    column_loop = 0,
    columns = 2,
    lanes = {loop = 0, step = 8},
    order = [1, 0, 2],
    row_loop = 1,
    rows = 2,
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00004          131  reduction; loops k0=?/512; 4 lanes along k0; tile 1x1
//      0.00004          173  reduction; loops k0=?/512; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00029          212  reduction; loops k0=?/512; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : i64
    %1 = einrt.sum "minsi" identity(9223372036854775807 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1, s2] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [512],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00003         4954  reduction; loops k0=?/8192; 4 lanes along k0; tile 1x1
//      0.00003         4996  reduction; loops k0=?/8192; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00009         7335  reduction; loops k0=?/16384; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_3(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 128>, #einrt.size<likely = 32>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : i64
    %1 = einrt.sum "minsi" identity(9223372036854775807 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1, s2] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [8192],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00005           60  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1
//      0.00005          102  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00006          102  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_6(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 1>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : i64
    %1 = einrt.sum "minsi" identity(9223372036854775807 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1, s2] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [16],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00004          131  reduction; loops k0=?/512; 4 lanes along k0; tile 1x1
//      0.00004          173  reduction; loops k0=?/512; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00016          212  reduction; loops k0=?/512; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_0(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : i64
    %1 = einrt.sum "maxsi" identity(-9223372036854775808 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1, s2] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [512],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00002         4954  reduction; loops k0=?/8192; 4 lanes along k0; tile 1x1
//      0.00002         4996  reduction; loops k0=?/8192; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00007         7335  reduction; loops k0=?/16384; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_0_7(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 128>, #einrt.size<likely = 32>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : i64
    %1 = einrt.sum "maxsi" identity(-9223372036854775808 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1, s2] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [8192],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00004           60  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1
//      0.00004          102  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00006          102  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_0_8(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 1>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : i64
    %1 = einrt.sum "maxsi" identity(-9223372036854775808 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1, s2] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [16],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00003           94  reduction; loops k0=?/256; 4 lanes along k0; tile 1x1
//      0.00003          136  reduction; loops k0=?/256; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00004          155  reduction; loops k0=?/256; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_1(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 32, max = 64>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1] -> (-s1 + 1) {
  einrt.nest ()[s0, s1] -> (s0) {
    %0 = einrt.read constant %arg0 at (d0)[s0, s1] -> (d0) : i64
    %1 = einrt.sum "minsi" identity(9223372036854775807 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [256],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00003           60  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1
//      0.00003          102  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00003          102  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_1_9(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 2, max = 64>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1] -> (s1) {
  einrt.nest ()[s0, s1] -> (s0) {
    %0 = einrt.read constant %arg0 at (d0)[s0, s1] -> (d0) : i64
    %1 = einrt.sum "minsi" identity(9223372036854775807 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [16],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00003           94  reduction; loops k0=?/256; 4 lanes along k0; tile 1x1
//      0.00003          136  reduction; loops k0=?/256; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00003          155  reduction; loops k0=?/256; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_2(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 32, max = 64>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1] -> (-s1 + 1) {
  einrt.nest ()[s0, s1] -> (s0) {
    %0 = einrt.read constant %arg0 at (d0)[s0, s1] -> (d0) : i64
    %1 = einrt.sum "maxsi" identity(-9223372036854775808 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [256],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00002           60  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1
//      0.00002          102  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1; buffers the sums
//      0.00003          102  reduction; loops k0=?/16; 4 lanes along k0; tile 1x1; packs lhs
einrt.kernel @tuned.reduction_2_10(%arg0: memref<*xi64>, %arg1: memref<*xi64>) sizes [#einrt.size<likely = 2, max = 64>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1] -> (s1) {
  einrt.nest ()[s0, s1] -> (s0) {
    %0 = einrt.read constant %arg0 at (d0)[s0, s1] -> (d0) : i64
    %1 = einrt.sum "maxsi" identity(-9223372036854775808 : i64) over [0] of %0 : i64
    einrt.write %1 to %arg1 at (d0)[s0, s1] -> (0) : i64
  }
} plan #einrt.plan<reduction {
  blocks = [16],
  order = [0],
  tasks = {grains = [4]},
  tile = {
    lanes = {loop = 0, step = 4},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00027         1326  reduction; loops k0=?/16384; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue
//      0.00041         1953  reduction; loops k0=?/16384; 8 lanes along k0; tile 1x1; packs lhs; buffers the sums; has an epilogue
//      0.00027         1326  reduction; loops k0=?/16384; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue
einrt.kernel @tuned.reduction_4(%arg0: memref<*xf32>, %arg1: memref<*xf32>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> ((s0 * s1) * 32) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : f32
    %1 = einrt.sum "minnumf" identity(0x7FC00000 : f32) over [0] of %0 : f32
    %cst = arith.constant 0.000000e+00 : f32
    %2 = arith.cmpf ogt, %1, %cst : f32
    %3 = arith.select %2, %cst, %1 : f32
    einrt.write %3 to %arg1 at (d0)[s0, s1, s2] -> (0) : f32
  }
} plan #einrt.plan<reduction {
  blocks = [16384],
  order = [0],
  sum_buffer = {
    copy = {unroll = 4}
  },
  tasks = {grains = [8]},
  tile = {
    lanes = {loop = 0, step = 8},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00003        32288  reduction; loops k0=?/16384; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue; splits k0 in 3 / reduction; loops k1=3; 3 lanes along k1; tile 1x1; has an epilogue
//      0.00004        35058  reduction; loops k0=?/32768; 8 lanes along k0; tile 1x1; packs lhs; buffers the sums; has an epilogue; splits k0 in 5 / reduction; loops k1=5; 5 lanes along k1; tile 1x1; has an epilogue
//      0.00004        30027  reduction; loops k0=?/8192; 8 lanes along k0; tile 1x1; prefetches lhs; buffers the sums; has an epilogue; splits k0 in 4 / reduction; loops k1=4; 4 lanes along k1; tile 1x1; has an epilogue
einrt.kernel @tuned.reduction_4_11(%arg0: memref<*xf32>, %arg1: memref<*xf32>) sizes [#einrt.size<likely = 128>, #einrt.size<likely = 32>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> ((s0 * s1) * 32) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : f32
    %1 = einrt.sum "minnumf" identity(0x7FC00000 : f32) over [0] of %0 : f32
    %cst = arith.constant 0.000000e+00 : f32
    %2 = arith.cmpf ogt, %1, %cst : f32
    %3 = arith.select %2, %cst, %1 : f32
    einrt.write %3 to %arg1 at (d0)[s0, s1, s2] -> (0) : f32
  }
} plan #einrt.plan<reduction {
  blocks = [16384],
  order = [0],
  split = {
    loop = 0,
    pieces = 3,
    rest = {
      blocks = [1, 3],
      order = [1],
      tasks = {bounds = [1, 0], grains = [1, 3]},
      tile = {
        lanes = {loop = 1, step = 3},
        order = [1],
        unroll = 8
      }
    }
  },
  sum_buffer = {
    copy = {unroll = 4}
  },
  tasks = {grains = [8], points_per_thread = 99728, threads = 0},
  tile = {
    lanes = {loop = 0, step = 8},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00005          157  reduction; loops k0=?/768; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue
//      0.00006          229  reduction; loops k0=?/768; 8 lanes along k0; tile 1x1; packs lhs; buffers the sums; has an epilogue
//      0.00005          157  reduction; loops k0=?/768; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue
einrt.kernel @tuned.reduction_4_12(%arg0: memref<*xf32>, %arg1: memref<*xf32>) sizes [#einrt.size<likely = 3>, #einrt.size<likely = 1>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> ((s0 * s1) * 32) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : f32
    %1 = einrt.sum "minnumf" identity(0x7FC00000 : f32) over [0] of %0 : f32
    %cst = arith.constant 0.000000e+00 : f32
    %2 = arith.cmpf ogt, %1, %cst : f32
    %3 = arith.select %2, %cst, %1 : f32
    einrt.write %3 to %arg1 at (d0)[s0, s1, s2] -> (0) : f32
  }
} plan #einrt.plan<reduction {
  blocks = [768],
  order = [0],
  sum_buffer = {
    copy = {unroll = 4}
  },
  tasks = {grains = [8]},
  tile = {
    lanes = {loop = 0, step = 8},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00029         1340  reduction; loops k0=?/16384; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue
//      0.00045         1967  reduction; loops k0=?/16384; 8 lanes along k0; tile 1x1; packs lhs; buffers the sums; has an epilogue
//      0.00029         1340  reduction; loops k0=?/16384; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue
einrt.kernel @tuned.reduction_5(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> ((s0 * s1) * 32) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : f32
    %1 = einrt.sum "maxnumf" identity(0xFFC00000 : f32) over [0] of %0 : f32
    %cst = arith.constant 0.000000e+00 : f32
    %2 = arith.cmpf olt, %1, %cst : f32
    %3 = arith.select %2, %cst, %1 : f32
    %4 = einrt.read %arg1 at (d0)[s0, s1, s2] -> (0) : f32
    %5 = arith.subf %3, %4 : f32
    %6 = arith.cmpf oeq, %5, %cst : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %7 = arith.cmpf olt, %1, %cst : f32
    %8 = arith.select %7, %cst, %1 : f32
    %9 = arith.subf %8, %4 : f32
    %10 = arith.select %6, %cst_0, %9 : f32
    %cst_1 = arith.constant 2.550000e+02 : f32
    %11 = arith.divf %10, %cst_1 : f32
    einrt.write %11 to %arg2 at (d0)[s0, s1, s2] -> (0) : f32
  }
} plan #einrt.plan<reduction {
  blocks = [16384],
  order = [0],
  sum_buffer = {},
  tasks = {grains = [8]},
  tile = {
    lanes = {loop = 0, step = 8},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00003        32292  reduction; loops k0=?/16384; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue; splits k0 in 3 / reduction; loops k1=3; 3 lanes along k1; tile 1x1; buffers the sums; has an epilogue
//      0.00003        35062  reduction; loops k0=?/32768; 8 lanes along k0; tile 1x1; packs lhs; buffers the sums; has an epilogue; splits k0 in 5 / reduction; loops k1=5; 5 lanes along k1; tile 1x1; buffers the sums; has an epilogue
//      0.00003        30033  reduction; loops k0=?/8192; 8 lanes along k0; tile 1x1; prefetches lhs; buffers the sums; has an epilogue; splits k0 in 4 / reduction; loops k1=4; 4 lanes along k1; tile 1x1; buffers the sums; has an epilogue
einrt.kernel @tuned.reduction_5_13(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>) sizes [#einrt.size<likely = 128>, #einrt.size<likely = 32>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> ((s0 * s1) * 32) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : f32
    %1 = einrt.sum "maxnumf" identity(0xFFC00000 : f32) over [0] of %0 : f32
    %cst = arith.constant 0.000000e+00 : f32
    %2 = arith.cmpf olt, %1, %cst : f32
    %3 = arith.select %2, %cst, %1 : f32
    %4 = einrt.read %arg1 at (d0)[s0, s1, s2] -> (0) : f32
    %5 = arith.subf %3, %4 : f32
    %6 = arith.cmpf oeq, %5, %cst : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %7 = arith.cmpf olt, %1, %cst : f32
    %8 = arith.select %7, %cst, %1 : f32
    %9 = arith.subf %8, %4 : f32
    %10 = arith.select %6, %cst_0, %9 : f32
    %cst_1 = arith.constant 2.550000e+02 : f32
    %11 = arith.divf %10, %cst_1 : f32
    einrt.write %11 to %arg2 at (d0)[s0, s1, s2] -> (0) : f32
  }
} plan #einrt.plan<reduction {
  blocks = [16384],
  order = [0],
  split = {
    loop = 0,
    pieces = 3,
    rest = {
      blocks = [1, 9],
      order = [1],
      sum_buffer = {},
      tasks = {bounds = [1, 0], grains = [1, 3]},
      tile = {
        lanes = {loop = 1, step = 3},
        order = [1],
        unroll = 8
      }
    }
  },
  sum_buffer = {
    copy = {unroll = 4}
  },
  tasks = {grains = [8], points_per_thread = 99711, threads = 0},
  tile = {
    lanes = {loop = 0, step = 8},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00004          171  reduction; loops k0=?/768; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue
//      0.00006          242  reduction; loops k0=?/768; 8 lanes along k0; tile 1x1; packs lhs; buffers the sums; has an epilogue
//      0.00005          171  reduction; loops k0=?/768; 8 lanes along k0; tile 1x1; buffers the sums; has an epilogue
einrt.kernel @tuned.reduction_5_14(%arg0: memref<*xf32>, %arg1: memref<*xf32>, %arg2: memref<*xf32>) sizes [#einrt.size<likely = 3>, #einrt.size<likely = 1>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> ((s0 * s1) * 32) {
    %0 = einrt.read %arg0 at (d0)[s0, s1, s2] -> (d0) : f32
    %1 = einrt.sum "maxnumf" identity(0xFFC00000 : f32) over [0] of %0 : f32
    %cst = arith.constant 0.000000e+00 : f32
    %2 = arith.cmpf olt, %1, %cst : f32
    %3 = arith.select %2, %cst, %1 : f32
    %4 = einrt.read %arg1 at (d0)[s0, s1, s2] -> (0) : f32
    %5 = arith.subf %3, %4 : f32
    %6 = arith.cmpf oeq, %5, %cst : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %7 = arith.cmpf olt, %1, %cst : f32
    %8 = arith.select %7, %cst, %1 : f32
    %9 = arith.subf %8, %4 : f32
    %10 = arith.select %6, %cst_0, %9 : f32
    %cst_1 = arith.constant 2.550000e+02 : f32
    %11 = arith.divf %10, %cst_1 : f32
    einrt.write %11 to %arg2 at (d0)[s0, s1, s2] -> (0) : f32
  }
} plan #einrt.plan<reduction {
  blocks = [768],
  order = [0],
  sum_buffer = {},
  tasks = {grains = [8]},
  tile = {
    lanes = {loop = 0, step = 8},
    order = [0],
    unroll = 8
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00016          229  reduction; loops d0=?/512 k1=32; 8 lanes along k1; tile 1x8 along none,d0
//      0.00018          352  reduction; loops d0=?/512 k1=32; 8 lanes along k1; tile 1x2 along none,d0
//      0.00017          276  reduction; loops d0=?/512 k1=32; 8 lanes along k1; tile 1x8 along none,d0; buffers the sums
einrt.kernel @tuned.reduction_9(%arg0: memref<*xi8>, %arg1: memref<*xi32>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1, 32) {
    %0 = einrt.read %arg0 at (d0, d1)[s0, s1, s2] -> (d0 * 32 + d1) : i8
    %1 = arith.extui %0 : i8 to i32
    %2 = einrt.sum "add" identity(0 : i32) over [1] of %1 : i32
    einrt.write %2 to %arg1 at (d0, d1)[s0, s1, s2] -> (d0) : i32
  }
} plan #einrt.plan<reduction {
  blocks = [512, 32],
  order = [0, 1],
  tasks = {bounds = [512, 0], grains = [8, 8], order = [0], points_per_thread = 51544, spare = [0], threads = 0},
  tile = {
    column_loop = 0,
    columns = 8,
    lanes = {loop = 1, step = 8},
    order = [0, 1],
    unroll = 4
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00003        12104  reduction; loops d0=?/1024 k1=32; 8 lanes along k1; tile 1x8 along none,d0
//      0.00003        20028  reduction; loops d0=?/512 k1=32; 8 lanes along k1; tile 1x2 along none,d0
//      0.00003        12466  reduction; loops d0=?/2048 k1=32; 8 lanes along k1; tile 1x8 along none,d0; buffers the sums
einrt.kernel @tuned.reduction_9_15(%arg0: memref<*xi8>, %arg1: memref<*xi32>) sizes [#einrt.size<likely = 128>, #einrt.size<likely = 32>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1, s2] -> (-s2 + 1) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1, 32) {
    %0 = einrt.read %arg0 at (d0, d1)[s0, s1, s2] -> (d0 * 32 + d1) : i8
    %1 = arith.extui %0 : i8 to i32
    %2 = einrt.sum "add" identity(0 : i32) over [1] of %1 : i32
    einrt.write %2 to %arg1 at (d0, d1)[s0, s1, s2] -> (d0) : i32
  }
} plan #einrt.plan<reduction {
  blocks = [1024, 32],
  order = [0, 1],
  tasks = {bounds = [1024, 0], grains = [8, 8], order = [0], points_per_thread = 54141, spare = [0], threads = 0},
  tile = {
    column_loop = 0,
    columns = 8,
    lanes = {loop = 1, step = 8},
    order = [0, 1],
    unroll = 4
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00118          917  matrix product; loops d0=?/258 d1=16 d2=2 k3=8; 8 lanes along d1; tile 6x2 along d0,d1
//      0.00120          917  matrix product; loops d0=?/258 d1=16 d2=2 k3=8; 8 lanes along d1; tile 6x2 along d0,d1
//      0.00120         1003  matrix product; loops d0=?/258 d1=16 d2=2 k3=8; 8 lanes along d1; tile 6x2 along d0,d1; packs lhs
einrt.kernel @tuned.byte_product_0(%arg0: memref<*xi32>, %arg1: memref<*xi32>, %arg2: memref<*xi32>) sizes [#einrt.size<likely = 2>, #einrt.size<likely = 32>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1, 16, 2, 8) {
    %0 = einrt.read %arg0 at (d0, d1, d2, d3)[s0, s1, s2] -> (d0 * 8 + d3) : i32
    %1 = einrt.read constant %arg1 at (d0, d1, d2, d3)[s0, s1, s2] -> (d1 + d2 * 128 + d3 * 16) : i32
    %2 = einrt.sum "add" identity(0 : i32) over [3] of %0, %1 {signed_bytes = array<i1: false, true>} : i32
    einrt.write %2 to %arg2 at (d0, d1, d2, d3)[s0, s1, s2] -> (d0 * 32 + d1 + d2 * 16) : i32
  }
} plan #einrt.plan<product {
  blocks = [258, 16, 2, 8],
  column_factor = 1,
  order = [0, 2, 1, 3],
  tasks = {bounds = [0, 16, 2, 0], grains = [6, 16, 1, 1], order = [2, 1, 0], points_per_thread = 101662, spare = [0, 2, 1], threads = 0},
  tile = {
    column_loop = 1,
    columns = 2,
    lanes = {loop = 1, step = 8},
    order = [0, 2, 1, 3],
    row_loop = 0,
    rows = 6,
    unroll = 2
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00004        49017  matrix product; loops d0=?/189 d1=16 d2=2 k3=8; 8 lanes along d1; tile 3x4 along d0,d1; packs rhs
//      0.00004        49621  matrix product; loops d0=?/192 d1=16 d2=2 k3=8; 8 lanes along d1; tile 6x2 along d0,d1
//      0.00004        49017  matrix product; loops d0=?/189 d1=16 d2=2 k3=8; 8 lanes along d1; tile 3x4 along d0,d1; packs rhs
einrt.kernel @tuned.byte_product_0_16(%arg0: memref<*xi32>, %arg1: memref<*xi32>, %arg2: memref<*xi32>) sizes [#einrt.size<likely = 128>, #einrt.size<likely = 32>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1, 16, 2, 8) {
    %0 = einrt.read %arg0 at (d0, d1, d2, d3)[s0, s1, s2] -> (d0 * 8 + d3) : i32
    %1 = einrt.read constant %arg1 at (d0, d1, d2, d3)[s0, s1, s2] -> (d1 + d2 * 128 + d3 * 16) : i32
    %2 = einrt.sum "add" identity(0 : i32) over [3] of %0, %1 {signed_bytes = array<i1: false, true>} : i32
    einrt.write %2 to %arg2 at (d0, d1, d2, d3)[s0, s1, s2] -> (d0 * 32 + d1 + d2 * 16) : i32
  }
} plan #einrt.plan<product {
  blocks = [189, 16, 2, 8],
  column_factor = 1,
  order = [0, 2, 1, 3],
  pack_rhs = {
    copy = {
      lanes = {loop = 1, step = 8},
      order = [2, 3, 1],
      unroll = 4
    },
    layout = [[3], [2, 1]]
  },
  tasks = {bounds = [0, 16, 2, 0], grains = [3, 16, 1, 1], order = [2, 1, 0], points_per_thread = 107428, spare = [0, 2, 1], threads = 0},
  tile = {
    column_loop = 1,
    columns = 4,
    lanes = {loop = 1, step = 8},
    order = [0, 1, 3],
    row_loop = 0,
    rows = 3,
    unroll = 2
  }
}>

// Milliseconds, estimated cycles and summary of each plan. The cost model chose the first.
// *    0.00007          113  matrix product; loops d0=?/8 d1=16 d2=2 k3=8; 8 lanes along d1; tile 2x2 along d2,d1
//      0.00007          113  matrix product; loops d0=?/8 d1=16 d2=2 k3=8; 8 lanes along d1; tile 2x2 along d2,d1
//      0.00007          156  matrix product; loops d0=?/8 d1=16 d2=2 k3=8; 8 lanes along d1; tile 2x2 along d2,d1; packs lhs
einrt.kernel @tuned.byte_product_0_17(%arg0: memref<*xi32>, %arg1: memref<*xi32>, %arg2: memref<*xi32>) sizes [#einrt.size<likely = 1>, #einrt.size<likely = 1>, #einrt.size<likely = 0, max = 1>] if ()[s0, s1, s2] -> (s2) {
  einrt.nest ()[s0, s1, s2] -> (s0 * s1, 16, 2, 8) {
    %0 = einrt.read %arg0 at (d0, d1, d2, d3)[s0, s1, s2] -> (d0 * 8 + d3) : i32
    %1 = einrt.read constant %arg1 at (d0, d1, d2, d3)[s0, s1, s2] -> (d1 + d2 * 128 + d3 * 16) : i32
    %2 = einrt.sum "add" identity(0 : i32) over [3] of %0, %1 {signed_bytes = array<i1: false, true>} : i32
    einrt.write %2 to %arg2 at (d0, d1, d2, d3)[s0, s1, s2] -> (d0 * 32 + d1 + d2 * 16) : i32
  }
} plan #einrt.plan<product {
  blocks = [8, 16, 2, 8],
  column_factor = 1,
  order = [2, 3, 1, 0],
  tasks = {bounds = [0, 16, 2, 0], grains = [1, 16, 2, 1], order = [2, 1, 0], points_per_thread = 45174, spare = [2, 1, 0], threads = 0},
  tile = {
    column_loop = 1,
    columns = 2,
    lanes = {loop = 1, step = 8},
    order = [2, 1, 0, 3],
    row_loop = 2,
    rows = 2,
    unroll = 8
  }
}>
} loc(#loc)
#loc1 = loc("encoder.onnx":2:1)
#loc4 = loc("encoder.onnx":5:1)
#loc5 = loc("encoder.onnx":6:1)
#loc6 = loc("encoder.onnx":7:1)
#loc7 = loc("encoder.onnx":8:1)
#loc8 = loc("encoder.onnx":9:1)
#loc9 = loc("encoder.onnx":10:1)
#loc10 = loc("encoder.onnx":11:1)
#loc11 = loc("encoder.onnx":12:1)
#loc12 = loc("encoder.onnx":13:1)
#loc13 = loc("encoder.onnx":14:1)
#loc14 = loc("encoder.onnx":15:1)
#loc15 = loc("encoder.onnx":16:1)
#loc16 = loc("encoder.onnx":17:1)
#loc17 = loc("Slice 'pos'"(#loc1))
#loc20 = loc("Add 'e'"(#loc4))
#loc21 = loc("LayerNormalization 'n'"(#loc5))
#loc22 = loc("DynamicQuantizeLinear 'q'"(#loc6))
#loc23 = loc("MatMulInteger 'mi'"(#loc7))
#loc24 = loc("Cast 'mf'"(#loc8))
#loc25 = loc("Mul 's'"(#loc9))
#loc26 = loc("Mul 'm'"(#loc10))
#loc27 = loc("Add 'x'"(#loc11))
#loc28 = loc("Div 'd'"(#loc12))
#loc29 = loc("Erf 'er'"(#loc13))
#loc30 = loc("Add 'e1'"(#loc14))
#loc31 = loc("Mul 'e2'"(#loc15))
#loc32 = loc("Mul 'y'"(#loc16))

{-#
  dialect_resources: {
    builtin: {
      w_words_1: "0x080000000000C03E0000003E00000000000080BE000080BE000000BF000000BF000000BF0000C0BE0000C03E0000003E0000003F000000000000003E0000003F0000803E0000003E000000000000003E0000003F000080BE0000C03E0000803E000000BF000000BE0000C03E00000000000000BF0000803E0000803E0000C03E0000C0BE000000BF0000C03E000000BF00000000000000BF000080BE00000000000000BE000000BE000000BF000000BF0000C0BE000000BF0000803E000000000000003E000080BE0000003E0000803E000000BE000000000000003F0000C03E0000003F000000BE0000803E0000003F0000003E0000C03E0000803E0000803E000000BE0000C03E0000C0BE0000003E0000803E0000C03E00000000000000BE000080BE000000BE000000000000803E0000003F000000BF0000003F00000000000000BE0000803E0000003E000080BE000080BE0000803E0000003E00000000000000BE0000803E000000BE000080BE0000003F000080BE000080BE0000803E0000003E000000BF000000BF000000BE0000C03E000000BE0000C03E000080BE000080BE0000C03E0000C03E000000BF000000BF0000803E000000BE0000003E0000C0BE0000C03E000000000000003F0000C03E0000803E000080BE0000803E000000BF0000003E000000BE0000003F0000C0BE0000003F000000BF0000003E0000003E0000003F000080BE0000003F0000803E0000003F0000C0BE0000803E0000003F000000BF000000BE0000003E000000BF000000000000003E0000803E0000003F000000BE000000BE000000000000003F0000C0BE00000000000000BF000000BE0000003F0000003E000000BE0000003F0000003E0000003F000000BF000000000000C03E0000803E000000BE00000000000000BE00000000000080BE0000C03E000000BF000000BE000080BE0000803E0000803E0000803E0000003F0000003F0000C0BE0000C0BE0000C0BE0000803E0000003F0000003F0000803E0000003F0000C03E000000BF0000C0BE0000C03E000000BF0000003F0000C03E0000003F000000BE0000C0BE000000000000003F000000BE0000003F000000BE0000C03E000080BE00000000000080BE000080BE0000003F0000C03E0000C0BE0000003F0000003F000080BE000000BE000000000000003E000000BE0000C0BE0000003F0000803E000000BF0000C03E0000803E0000C0BE0000003E00000000000000BF0000003F0000803E000080BE000000BF000000BF0000803E0000C0BE000000000000003F0000003F000080BE000000BF000000000000C03E0000003E000000BF0000003E000000BE000080BE000000BE0000C03E0000003F0000C0BE0000003E0000803E000080BE000080BE000080BE0000C0BE0000C03E0000C0BE000080BE",
      w_places_1: "0x080000000000C0BE0000C0BE0000C03E000080BE0000C03E0000003E0000C03E000000000000803E0000C03E000000BF0000003E00000000000080BE00000000000000BE000000000000C03E0000C03E0000003E0000803E0000003F0000003E000000BE000000BF00000000000080BE0000003E000000BF0000C03E0000003F0000C0BE0000C03E000000BE000000BF0000003F0000003F000000BF0000003E0000C03E0000C03E000000BE0000C03E0000C03E0000C0BE000000BF000000BF000000BE000000BF000000BF000080BE0000003E00000000000080BE0000003F0000803E0000003E0000003F0000C03E0000C0BE000000BF0000C03E000000BE000000BF00000000000000BE000000BE000000BE000080BE00000000000000000000003F0000803E0000803E000000BF000080BE0000003F000080BE000000000000C03E0000003E0000C03E0000C0BE000000000000003E000000BE0000003E0000003F0000803E000080BE000000BF0000C0BE000080BE0000C03E000080BE0000C03E000080BE0000803E000000000000003F0000003E0000003F0000003F0000803E0000003E0000C03E0000003F000080BE0000003E0000C0BE000000BF0000803E000000BF0000803E0000C03E0000C0BE0000803E000000BE0000003F0000003F0000003E0000003E0000803E0000003E0000803E0000C0BE0000C03E000000000000803E00000000000080BE000000BF000000000000003F000000BF0000003E00000000000000BF000000000000803E0000803E0000003F000000000000003E0000003F000080BE0000C03E0000C0BE000000BE0000803E0000003E0000C0BE0000003E0000003E0000003F0000003E0000C03E0000003F000000BF000000BF0000000000000000000000000000803E000080BE0000C0BE0000803E000000BE0000003F000000BF0000803E0000803E000080BE000000BF000080BE000000BE0000003F0000C03E000080BE000000000000003E0000003F0000C0BE0000803E0000003F0000003F000080BE0000C0BE0000003E000000BF0000C0BE000000BF0000C0BE0000C03E0000803E0000003E0000003F00000000000000BF0000C0BE000080BE0000803E000000BE000080BE0000C0BE0000803E000000BF000000000000803E000000000000803E0000C03E000080BE000000BF000000BF0000003E000080BE0000C0BE0000803E0000C03E0000003F00000000000000000000003F000000000000C0BE000080BE0000003F000000BF0000C03E0000003E000000000000C03E0000C03E000000BE0000003E0000803E0000003E000000000000003F0000C03E000000BF000000000000C03E000000BF000000BE00000000000080BE0000803E0000003F000000BE0000C03E0000C0BE00000000000000BF000000BE000000BF0000C03E0000003F000000BF0000C03E0000803E000080BE0000C03E0000003F0000C03E0000803E000080BE0000003E0000C03E0000803E000080BE000000BE000000BE0000803E000000BE000000BE000000000000003E0000C0BE0000003F000000BE0000C0BE000000BF000000BE0000803E000080BE0000C03E0000C0BE0000C0BE000000BE0000803E000080BE0000C03E000000BF0000003F000000BF0000C03E000000BF000000BE000080BE0000003F0000003E0000003F000000BE00000000000000000000803E000000000000003F0000C0BE00000000000080BE0000C03E0000C0BE0000803E0000003F000080BE000080BE0000803E0000003E0000003E0000C03E000000BF000080BE000000BE0000003F000000BF0000000000000000000000BF000000BE0000003E000000BE000080BE0000003E0000003F0000C0BE000080BE0000003F000080BE0000803E000000BE0000C03E0000003E0000003F0000003E0000003E00000000000000BF0000C0BE0000803E0000003E0000003E0000C0BE0000C03E0000C03E00000000000080BE0000C03E000000000000003F000080BE000000BE0000C03E0000C0BE000080BE000000BE0000803E0000803E0000C03E000000BE0000003E0000003E0000803E0000C0BE000080BE0000803E0000C0BE000080BE0000003F0000C0BE0000003F0000C03E0000C0BE0000003E000080BE000000000000003E0000003F0000003F000000BF0000C0BE0000803E0000C0BE000080BE0000003E0000C0BE0000003F0000803E000080BE000000BE0000003E000080BE0000003E0000003F000000BE0000C0BE000080BE000000000000003E000000BF0000003E0000C0BE0000003E0000C03E0000C0BE0000C03E000000BF0000003E0000803E000080BE0000C03E0000003E000000BE000000BF0000C0BE0000803E000000BE0000803E0000003F0000003E0000803E0000003E000080BE000000BF0000003E000080BE0000C0BE0000003E0000003E000000BE0000003E0000003F0000803E0000003F000000BF0000C0BE000000BE0000003E0000803E0000803E0000003F0000C0BE0000C0BE000080BE0000C0BE0000803E000000BE0000003F000080BE000000BE000080BE000080BE0000C03E0000C03E000080BE0000003E0000C03E000000000000003F000080BE000080BE000000BF0000003E000000BF0000C0BE0000003E000000BE0000C0BE000000000000003F0000003F000000BF0000803E0000000000000000000000BE0000C03E000080BE0000003E0000803E000000BE0000003E0000C0BE0000803E000080BE000000BF000080BE000000BE0000003E000000000000C03E000000BE0000C03E000000BF000080BE0000C0BE000000BE0000003F0000C0BE0000C0BE000000BE0000C03E000000BF0000C03E0000C03E000000BE000000BF000000000000803E0000C03E0000C0BE0000803E000000000000C03E0000803E0000803E0000C03E0000803E000000BE0000003F0000003E0000C03E000000BF0000C0BE000000000000803E0000003F000000BF0000C03E000000BE0000003F000000BE0000003F0000C0BE000000BE0000003F0000003F000000BF0000C0BE000000BF0000003F000080BE000000000000003F0000C03E000080BE000000BE0000C03E000000000000C0BE0000003F0000003E0000803E0000003F0000003E0000803E0000C03E0000003F000000000000003E0000803E0000003F000000000000C03E000080BE0000C03E0000C0BE0000C03E000000BE0000003E0000C0BE000000BE000000BF000000000000003F000080BE000080BE0000803E0000C0BE0000C0BE0000C0BE0000003E0000000000000000000000BF0000803E000080BE0000803E0000C03E000000BF000080BE0000003E0000C0BE000000BE000000BE0000003E0000803E0000803E000080BE0000003E0000C03E0000803E0000C03E000000000000003E000000000000003E000080BE00000000000080BE000000000000803E0000C03E0000803E0000C0BE0000C0BE000000BE0000003F000000BF0000803E000080BE00000000000000BF0000C03E0000C03E000000000000C03E000000000000803E000080BE000080BE0000C0BE000000000000803E0000C03E0000C03E0000C0BE0000803E000080BE000000BE000000BE0000003E0000003E0000003E000000BF0000003F0000C03E000000BE0000003E0000C0BE0000003E0000C03E0000003F0000003F000000BF000000BF0000803E0000C0BE0000C0BE0000003E000000BF0000C03E0000C0BE0000003E0000003E0000C0BE000000BE0000C0BE0000003F000000000000C0BE0000C03E0000803E0000C0BE000000BE000000BF0000003E00000000000000BF0000C0BE00000000000000BF0000803E0000803E0000803E0000C03E0000C03E000000BE00000000000080BE0000C0BE000080BE0000803E000000BE0000003F0000003E0000003E000000000000C03E000000BE0000003E0000003E0000C03E0000803E0000003E0000003E000000BF000000BE000080BE0000003E000080BE0000003E00000000000000BE00000000000080BE0000C0BE000000000000003F0000003E0000003E0000003E0000C03E000000BE000000BE0000003E0000003E0000003F0000C0BE000000BE0000C0BE0000C03E00000000000000BF0000C0BE0000C03E000000BE0000003F000000BF000080BE00000000000000BF000000BE00000000000080BE0000C0BE0000003F0000003F000000000000003F000000000000003F000000BF0000003E000000BF000000000000C03E0000C03E0000C0BE0000003E0000C0BE000080BE000000BE0000003F0000803E000000BE0000C0BE0000803E0000003E000000000000003E0000C0BE0000003F000080BE000000000000003E0000C0BE0000C0BE00000000000000BF0000003E000000BE000080BE0000803E000080BE0000003E0000C0BE000080BE0000003E0000803E0000003E00000000000080BE0000003F0000003F0000803E000080BE0000C03E0000003E000080BE0000C03E0000C0BE0000003E0000C0BE000000BF000000BE0000000000000000000000BF0000C0BE000000BF0000C03E000000BF0000C03E0000C0BE000080BE000000BE00000000000000BE0000003E000000BE0000803E0000003F0000C0BE0000C0BE000080BE0000C0BE0000803E0000803E0000003E0000003F0000003F0000003F0000000000000000000000BE000080BE000080BE0000803E000080BE0000C0BE0000003E00000000000080BE000080BE0000C03E000000BF000080BE0000003E0000803E0000003E0000003E0000803E0000003E0000003E0000003F0000803E0000C0BE0000003F0000C0BE0000003F0000C0BE0000003F000000BF0000C03E000000000000003E0000C0BE0000C0BE0000C03E000080BE000000BF00000000000000BE0000000000000000000000BF0000C0BE000080BE000000BE000000BE000080BE0000C03E000080BE000000BE0000003F0000003F000000BE000000BE000000BE000000BE0000003E0000003E0000003E0000C03E0000003E000080BE000000BF000000BE0000003E0000003F0000803E000080BE0000C03E0000003E0000003E0000C03E0000C0BE00000000000000BF0000803E000080BE0000803E0000003F0000C03E000000000000003E0000003F0000C0BE00000000000080BE0000803E0000003F00000000000000000000803E000080BE000080BE0000C0BE0000003F00000000000080BE0000003E000000BF000000BE0000803E0000003F0000803E0000C0BE0000003E0000803E0000803E0000C0BE0000003E000000BE0000C0BE0000003F0000803E0000C03E000000BF000000BE0000C0BE0000003F000000BE0000003E000000BE0000003F0000C0BE0000C0BE000000BE0000003E0000003E0000C03E000000BE0000003F0000803E0000003E000080BE0000803E0000C0BE000000BF0000803E000080BE0000803E0000003E000000BE000000000000C0BE000080BE0000003E000000BE0000803E0000003F0000C0BE0000C0BE0000803E000080BE000000BE0000003F0000003F0000003F0000803E000000BF000080BE0000003E0000003F000080BE000000BF0000803E0000C0BE0000C03E000080BE0000C0BE0000803E0000C0BE000000000000003F00000000000080BE000080BE000000000000803E0000803E0000C0BE0000003E000080BE000000BE0000C03E0000C03E00000000000080BE0000C03E0000C03E0000003E000000BE0000C03E000000BE0000C0BE0000003F000080BE0000803E000000BE0000003F000000000000003E000000000000C03E0000C03E000000000000C0BE000000BE0000C03E0000003F0000003F0000003F000000BF000000BE000000BF000000BF000080BE0000003E000000BE000000BE0000003F0000003F000000BF000000BE0000C03E000000BE00000000000000000000C0BE00000000000000BE000000BE000000BE000000BF000080BE0000803E000080BE0000003F000000BE000000BE0000003F0000C0BE000000000000C03E0000003F0000003F000000BF00000000000000BF000000BE000000BF000080BE0000003E0000C03E0000C0BE000000BE0000003E0000803E0000C03E0000003F000080BE00000000000080BE000000BF0000803E0000000000000000000000000000C0BE0000803E000000BF000000BF0000803E000000BE0000C03E0000C03E0000003F0000C0BE000000000000003F0000C0BE0000C03E000080BE000080BE00000000000000000000C03E0000C03E0000003E00000000000080BE000080BE0000803E000000BE000000BE000080BE0000003F000000BE000000BE0000C03E0000C03E0000C0BE000000BF0000C03E0000803E0000003F000000BE0000C0BE000000000000C0BE0000C0BE0000803E0000003F000080BE0000C0BE0000C03E0000003E0000803E0000003E0000803E0000C03E000000BF000000000000C03E0000C03E0000C03E00000000000080BE0000003F0000003F0000803E000000BE0000003F000080BE0000003F0000803E0000C03E0000803E0000C0BE000000BF0000C0BE0000003F0000003E0000003F000080BE00000000000000BE0000803E0000C0BE0000C03E0000803E0000003E0000C03E0000003F0000C0BE0000C03E000000000000C03E000000BE000000BF0000C03E0000C0BE000000000000803E0000803E000000BF0000003E000000BF0000003F00000000000000BE000000BE0000003F0000803E000000BE0000803E0000C0BE000000BE0000C03E0000C03E000080BE000000000000003E0000C03E0000003E000000000000C0BE00000000000000BF0000003E0000003F0000003E0000C03E000000BE0000C0BE000000BE0000C03E0000003E000080BE0000803E000080BE000080BE0000803E000080BE0000803E0000003F0000C03E0000C03E0000C0BE000000000000803E0000C03E000000000000C0BE000080BE000000BE0000803E0000C0BE0000C03E0000003F000080BE0000003F0000C0BE0000C0BE0000003F0000003E0000003F00000000000080BE000080BE0000C03E000000BF000000BF0000003E0000003F000080BE0000803E0000803E0000C0BE0000803E000080BE000000000000003E0000C0BE000000BE0000803E0000803E0000C0BE0000003E0000C0BE0000C0BE0000003F0000003E0000003F000000BF0000C0BE0000C0BE000080BE0000C0BE00000000000000BE0000803E000000BF000000BE0000003F0000C03E000080BE0000C0BE000080BE0000003F000000BE0000C0BE0000003F0000C03E000000BE0000003E000000BE000000BF000080BE000000BE0000003F00000000000000BE0000C0BE000000BF0000003E0000003E0000003E0000803E0000C0BE000000BE000000000000C0BE0000803E000000BE0000C03E000000BE000080BE0000003F0000003F0000C03E000000000000003E0000C0BE0000C0BE0000C03E0000803E000000000000803E0000C0BE000000BF00000000000000BE000080BE000080BE000080BE0000003E000000BE0000003E000000BF0000C0BE000000BE000000000000C03E0000003F000000BF000000BF0000C03E000000BE0000003F000000BE0000C03E000000BE000000BF0000C03E0000C0BE000000BE000080BE0000C03E000000BE0000003E000000BF000000BE0000C0BE000080BE0000C0BE0000C03E0000003F0000003E000000000000C0BE0000003E0000C0BE000000000000C0BE0000C0BE0000003F00000000000000BE000000BE0000C03E000000000000003F000080BE000080BE0000C0BE000000BF000000BF0000C0BE000080BE0000803E000000BE000000BF000000BE0000003E000000BF0000C0BE0000003F0000803E0000003E00000000000080BE000000000000803E000080BE000000BE000000000000803E000000BF0000003E0000C03E000000BF0000003F0000003E0000803E000080BE000000000000803E0000C03E0000003E000000BF000000000000003E000080BE0000803E0000803E000080BE000080BE0000C03E0000803E000000BF000080BE0000003E0000003E000080BE0000003F0000003E000000BE000080BE000000BE0000C0BE000000BE0000003E0000C03E00000000000000000000C0BE000000000000C03E0000003E0000C03E0000000000000000000000BF0000803E0000003F000000000000003E0000C03E000000BE0000C03E000000BE0000803E0000803E000080BE0000803E000000BF0000803E0000003E000000BF000000BE0000C03E0000003F000000BE0000C03E0000C03E000000000000C0BE000000BE0000003E0000803E0000003F0000803E0000003E0000803E0000803E0000C03E0000003F0000003E000080BE000000000000C03E000000000000003F0000003F0000C03E000000BE0000C03E0000C03E000000BE000000000000003E000000BF000000BF000000000000003E000080BE0000C03E00000000000000BF0000C03E000000000000C0BE0000003E00000000000000BF0000003E0000803E0000803E000080BE0000003F0000C03E00000000000000BE0000003F00000000000000BE000000000000803E0000003E0000803E000000BE00000000000000BE0000C0BE000000BE000000BE0000C03E000080BE0000003F0000003F0000C0BE0000003E0000803E0000003F0000003F000080BE0000003E000000BE000000000000003E0000003E000000BE000080BE000000000000003F0000003E0000803E000000BF000000BF000000BE000000BF000000BF0000003E00000000000000000000003E0000C03E000000BF0000803E000080BE0000803E0000C03E0000003F0000C03E0000003E000000BE000080BE0000C03E0000C0BE000080BE000080BE0000803E0000003F000000000000C03E000000BE0000C03E0000003E0000C03E000000BF0000C03E0000C0BE000000BE000080BE0000C03E0000803E0000C0BE0000803E000080BE0000803E000000000000803E0000003F000000BF0000003E000000BF0000003F0000C03E0000003F000000BE0000003E0000003E000000BF00000000000000000000003E000080BE000000BF000000BF0000803E0000803E0000C0BE0000003F0000803E0000C0BE000000BE0000003F00000000000000BF0000803E0000003F000000BE0000C03E000000BF000000BF0000003F000080BE00000000000080BE0000803E000000BE000000000000003F0000C03E0000003F0000003E000000BF0000C0BE000080BE0000003E0000003F0000C0BE0000C0BE0000C03E0000003E0000803E000080BE0000003F0000003E0000003E0000C03E000080BE0000803E0000003E000000000000803E000080BE0000803E0000C03E000000BE000080BE0000003E000080BE0000003F000000BF0000803E00000000000000BE0000003E0000003F0000C0BE0000C03E000000BE0000C03E0000803E000000BF0000C0BE000080BE000000BF0000C03E00000000000080BE0000803E000000BF000000BF0000803E0000803E0000C03E0000003E0000003E0000C0BE000000BE0000C0BE0000003E0000803E000000BF0000C0BE0000003E0000003E0000C03E0000803E000000BF000000BF000000BE000000BF0000C0BE000080BE000000BE0000803E000000BF000000000000C03E0000803E00000000000080BE000000BE0000003E0000003E0000003F0000C03E0000803E000080BE0000003E000080BE00000000000000BF000080BE000080BE0000003E000000BF000080BE000000BF0000C0BE00000000000080BE0000C0BE0000803E000000BF0000C0BE0000003F0000003F0000C0BE0000C03E000000BF000000000000003F000000000000803E0000003F0000803E000000BF0000003E0000C0BE000000BF0000C03E0000C03E0000C03E000000BE000000BE000000BE0000C03E0000C0BE0000003F0000C0BE000080BE00000000000000BF0000003E000000BF000000000000C0BE0000003E000000000000C03E0000000000000000000000BE000000BE0000003E000080BE000080BE000080BE000000000000003E000000000000C03E0000C0BE000000BE0000803E000000BF0000C0BE0000C0BE0000C03E000000BF0000003E000000BE0000003E0000803E0000C03E0000003E0000003E0000003E000080BE000000000000003F000000BF0000C0BE000080BE00000000000000000000803E00000000000080BE000080BE0000003E0000C03E0000003F000000BE0000803E0000C03E0000003E000080BE0000C0BE0000003F0000003E0000C0BE000000BE0000803E00000000000000BF000080BE000080BE000000BE0000C03E000000BE000000BE0000C03E0000003F000000BF0000003F000080BE0000C03E0000C0BE000000BE000000BE0000C03E0000003F000000000000003E0000C0BE000000BF0000C03E0000003F0000C03E0000C0BE0000C0BE000000000000C03E0000003F00000000000000BE0000803E0000003F000080BE0000003E0000C0BE0000C03E0000C03E000080BE0000003E000080BE0000C0BE000000BF000000BE000000BE0000C03E0000803E000000000000C0BE000000BE0000C0BE000000BE000000BE0000C03E0000C03E00000000000080BE0000003F0000003F000080BE0000C03E0000803E000000BE000080BE000000BF0000803E00000000000000BF0000C0BE0000C0BE0000C03E000080BE0000003E0000C03E000000BE000080BE000080BE000000000000C03E000000BF0000C03E0000003E0000C03E000000BF0000003F0000C0BE000000BE0000C03E0000003E000080BE0000003F000000BF000000000000003E0000003F0000C0BE0000C0BE000000BF000000BF0000C03E00000000000000BE000080BE0000C03E000000000000803E000000000000C0BE0000C0BE000000BF000000BF0000C0BE0000003E000000000000803E000000BE000080BE0000C03E0000C03E000000000000C03E000000000000803E000000BE000000BF0000803E000000000000803E000000BE0000803E0000003F0000803E0000C03E000000BE000000000000C0BE0000003F0000C03E00000000000000BE0000003E0000803E0000003F0000003F000080BE0000803E0000003F0000003F0000003E000000BF000000BF0000003E000000BF000000BF0000003F0000C03E000080BE0000003F0000003E000000BF0000003E0000C0BE000000BE0000C03E0000003F0000803E000080BE0000003F000000BF0000803E0000803E0000003E000080BE00000000000080BE000000BF0000803E0000C03E000080BE000000BE0000003F000000BF",
      w_W_1: "0x08000000050606F7FC0701FD0702F70705F8080008FAF903F805FCFB010605FA04FF02F9FFFCFBFDF80303FC02000102030501FC07F802FBF90000060202000101F702FF06FC00FD0108FCF905F8FFFCFC02FDFBFD03FF0308FE0106FDFCFF020100FAF8FFFDF701F908040503FFFCFAFBFB03F70801FDFE01020500F7FE05FDFCF7FA0805F808F701FA01F9FC0508F907FDF7F70207FDFCF806FF08050403FB06FFFB05F70308050400F902FDFD08FA080301F70605F7F7FB02FD0102F80701F904FF000703030304FA080703FCF70105F80408F90200FF0701F8F7FCFB0508FFF804F90501FD04F806FA06FF04FBFD0801FC05FFF907F801FF01FCFCF7080006FD0706FFFDF8020001FBFC01FF02FD02FBFDF805F7F7FB03F808F905F9FBFD06FB03F7FBF7FB0802FB04F7FA020300F7FD0404F80702FE08FDFD00F7FBFEFA05FD0003F8F703F90705F9FC0801FBF7F80005F7FDFA03FFFA0005F9F9FFF9050203FEFDFBFF010506FB07F901080106FE0602FF02F7F9040605FF08FCF7FA05F8FDFF02020703FBF70805F7F7F9F7FFFF03FA07F806FF08F9FE00FEF70104030207F901030708FEF704060804F8080308070407000605FC01FEFC000608FAFBFB02040404F9FD06F7000508F907F908FAFAFC060006F7080302FDFDFE0104F90608030305FDFD07F90305FCFD07FAFC03FC04F7FD0307F800F7FA02000805F80604FBFB0606F7F7F7FA08080601FEF902F708FE00FE0700050305F9FDFCF8F7FD0804FE0503F8FC01F9FDFAF9F7FE030208F9F8F8F9FF050202FB0808FD01FEFCFC070506FAFEFD08020507F70501F807060305FDFF060007FEFBF708FCF907FD0108F80800000201050801F7FA0208F9FCFA04050307070104F9FDFAF7FF0204F7FCF7FDF70801FA0501F803FCF9FDF707F80203FEFF0704030203FC03F900FFFF01080401FDFE05F806FAFF08080802F7FFF8FA0307FA040202FA07FE00FC05FBFB0408FCFD07F7FAFF07F7F9F8FCFA08FFF7F80603F908000508FFF907FDFF00FE0201FDFCFBF70702F7F70808F907FB0704FB04070003F708FBFEFA0807F9FFF704060702FE080708030001FDFFFEFEF7FCF7FCFFFFFAFEFDFB04F8F708010100FDFC06FDFF0706FCF908F900FB0506030400FCF7070006FDFDFC01FD08FE03FCFAFF0103070200FFFFF70408FFFD02FFF70204FB08FE06040502FF020406FF04F9FCF7FFFD0506FCFF06F801F7F70008FB020203FC01FEFDF9FBFEF801FF00FBF8F806F90306F907F8F9FAF9FEF9FBFDFBF80201F9F9FA0007FEF9F7FB0107F80500FFFD08FEFCFE01FBFA06FFFFFB080308FAF7060507FB04F70608FCFDF70007FF0107F7FD0402FC00080608F801080701FDF7FB0404FB0104F7FBFD07F7F8FC07FFFAFD0200FAF7030804FAF7F80401000300FCF80701F903FA0706F9FFF801"
    }
  }
#-}
