// RUN: my-opt %s -split-input-file -verify-diagnostics --ein-print-shapes

func.func @ein_ops(%x: tensor<?x?x12xf32>, %v: tensor<?xf32>) {
  // expected-remark @+1 {{shape [3*%arg0#0*%arg0#1, 4]}}
  %0 = ein.reshape %x to [-1, 4] : (tensor<?x?x12xf32>) -> tensor<*xf32>
  // expected-remark @+1 {{shape [12, %arg0#0, %arg0#1]}}
  %1 = ein.transpose %x axes [2, 0, 1] : (tensor<?x?x12xf32>) -> tensor<*xf32>
  // expected-remark @+1 {{shape [1, %arg1#0, 1]}}
  %2 = ein.unsqueeze %v axes [-1, 0] : (tensor<?xf32>) -> tensor<*xf32>
  // expected-remark @+1 {{shape [%arg1#0, 1]}}
  %3 = ein.squeeze %2 axes [0] : (tensor<*xf32>) -> tensor<*xf32>
  // expected-remark @+1 {{shape [broadcast(%arg0#0, %arg1#0), 12]}}
  %4 = ein.einsum "ijk,i->ik" %x, %v : (tensor<?x?x12xf32>, tensor<?xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @tensor_ops(%x: tensor<?x6xf32>, %n: index, %zero: f32) {
  // expected-remark @+1 {{shape [2*%arg0#0, 6]}}
  %0 = tensor.concat dim(0) %x, %x : (tensor<?x6xf32>, tensor<?x6xf32>) -> tensor<?x6xf32>
  // expected-remark @+1 {{shape [12*%arg0#0]}}
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<?x6xf32> into tensor<?xf32>
  // expected-remark @+1 {{shape [%arg1 + 12*%arg0#0 + 1]}}
  %2 = tensor.pad %1 low[1] high[%n] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<?xf32> to tensor<?xf32>
  // expected-remark @+1 {{shape [%arg1]}}
  %3 = tensor.extract_slice %x[0, 2] [%n, 1] [1, 1] : tensor<?x6xf32> to tensor<?xf32>
  // expected-remark @+1 {{shape [%arg1]}}
  %4 = tensor.splat %zero[%n] : tensor<?xf32>
  return
}

// -----

// An op that ran has shown that its operands agree.
func.func @equalities(%a: tensor<?xf32>, %b: tensor<?xf32>, %m: tensor<?x?xf32>) {
  // expected-remark @+1 {{shape [%arg0#0]}}
  %0 = arith.addf %b, %a : tensor<?xf32>
  // expected-remark @+1 {{shape [%arg0#0]}}
  %1 = linalg.matvec ins(%m, %a : tensor<?x?xf32>, tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
  // expected-remark @+1 {{shape [%arg0#0, %arg0#0]}}
  %2 = ein.contiguous %m : tensor<?x?xf32>
  return
}

// -----

func.func @facts_end_with_their_region(%x: tensor<?xf32>, %flag: i1) {
  scf.if %flag {
    // expected-remark @+1 {{shape [2, 3]}}
    %0 = ein.reshape %x to [2, 3] : (tensor<?xf32>) -> tensor<2x3xf32>
    // expected-remark @+1 {{shape [6]}}
    %1 = ein.contiguous %x : tensor<?xf32>
  }
  // expected-remark @+1 {{shape [%arg0#0]}}
  %2 = ein.contiguous %x : tensor<?xf32>
  return
}

// -----

func.func private @flatten(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  // expected-remark @+1 {{shape [%arg0#0*%arg0#1]}}
  %y = ein.reshape %x to [-1] : (tensor<?x?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func private @opaque(tensor<?xf32>) -> tensor<?xf32>

func.func @calls(%x: tensor<?x4xf32>) -> tensor<?xf32> {
  // expected-remark @+1 {{shape [%arg0#0, 4]}}
  %0 = tensor.cast %x : tensor<?x4xf32> to tensor<?x?xf32>
  // expected-remark @+1 {{shape [4*%arg0#0]}}
  %1 = call @flatten(%0) : (tensor<?x?xf32>) -> tensor<?xf32>
  // expected-remark @+1 {{shape [%1#0]}}
  %2 = call @opaque(%1) : (tensor<?xf32>) -> tensor<?xf32>
  // expected-remark @+1 {{shape [%2#0]}}
  %3 = call @calls(%x) : (tensor<?x4xf32>) -> tensor<?xf32>
  return %3 : tensor<?xf32>
}
