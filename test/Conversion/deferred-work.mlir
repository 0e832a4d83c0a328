// RUN: my-opt %s --ein-bufferize | FileCheck %s

// A call that only asks for shapes skips work that a branch depends on.
// CHECK-LABEL: func @branch
// CHECK-NOT: linalg.
// CHECK: einrt.declare_results
// CHECK: linalg.exp
// CHECK: arith.cmpf
func.func @branch(%x: tensor<8xf32>, %limit: f32) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %empty = tensor.empty() : tensor<8xf32>
  %e = linalg.exp ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %first = tensor.extract %e[%c0] : tensor<8xf32>
  %isSmall = arith.cmpf olt, %first, %limit : f32
  %y = scf.if %isSmall -> tensor<8xf32> {
    scf.yield %e : tensor<8xf32>
  } else {
    scf.yield %x : tensor<8xf32>
  }
  einrt.declare_results [%c8]
  return %y : tensor<8xf32>
}

// It cannot skip work that a shape depends on.
// CHECK-LABEL: func @shape
// CHECK: linalg.abs
// CHECK: einrt.declare_results
func.func @shape(%x: tensor<f32>) -> tensor<?xf32> {
  %empty = tensor.empty() : tensor<f32>
  %abs = linalg.abs ins(%x : tensor<f32>) outs(%empty : tensor<f32>) -> tensor<f32>
  %float = tensor.extract %abs[] : tensor<f32>
  %integer = arith.fptosi %float : f32 to i32
  %size = arith.index_cast %integer : i32 to index
  einrt.declare_results [%size]
  %y = tensor.splat %float[%size] : tensor<?xf32>
  return %y : tensor<?xf32>
}
