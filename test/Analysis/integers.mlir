// RUN: my-opt %s -split-input-file -verify-diagnostics --ein-print-shapes

func.func @polynomials(%a: index, %b: index) {
  // expected-remark @+1 {{value [%arg1 + %arg0]}}
  %sum = arith.addi %a, %b : index
  // expected-remark @+1 {{value [-%arg1 + %arg0]}}
  %difference = arith.subi %a, %b : index
  // expected-remark @+1 {{value [-%arg1*%arg1 + %arg0*%arg0]}}
  %product = arith.muli %sum, %difference : index
  // expected-remark @+1 {{value [-%arg1 + %arg0]}}
  %quotient = arith.divsi %product, %sum : index
  // expected-remark @+1 {{value [0]}}
  %rest = arith.remsi %product, %sum : index
  // expected-remark @+1 {{value [div(%arg0, %arg1)]}}
  %inexact = arith.divsi %a, %b : index
  return
}

// -----

func.func @signs(%x: tensor<?xf32>, %any: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  // expected-remark @+1 {{value [%arg0#0]}}
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  // expected-remark @+1 {{value [%arg0#0]}}
  %0 = arith.maxsi %n, %c0 : index
  // expected-remark @+1 {{value [div(%arg0#0 + 3, 4)]}}
  %1 = arith.ceildivui %n, %c4 : index
  // expected-remark @+1 {{value [0]}}
  %2 = arith.cmpi slt, %n, %c0 : index
  // expected-remark @+1 {{value [4]}}
  %3 = arith.select %2, %any, %c4 : index
  // Unsigned and rounding ops say nothing about a value that may be negative.
  // expected-remark @+1 {{value [%4]}}
  %4 = arith.floordivsi %any, %c4 : index
  // expected-remark @+1 {{value [%5]}}
  %5 = arith.cmpi ult, %any, %c0 : index
  return
}

// -----

func.func @shape_tensors(%n: i64, %given: tensor<2xi64>) {
  %c1 = arith.constant 1 : index
  %twos = arith.constant dense<2> : tensor<3xi64> // expected-remark {{shape [3]}}
  // expected-remark @+2 {{shape [1]}}
  // expected-remark @+1 {{value [%arg0]}}
  %0 = tensor.from_elements %n : tensor<1xi64>
  // expected-remark @+2 {{shape [3]}}
  // expected-remark @+1 {{value [%arg0, %arg1[0], %arg1[1]]}}
  %1 = tensor.concat dim(0) %0, %given : (tensor<1xi64>, tensor<2xi64>) -> tensor<3xi64>
  // expected-remark @+2 {{shape [3]}}
  // expected-remark @+1 {{value [2*%arg0, 2*%arg1[0], 2*%arg1[1]]}}
  %2 = arith.muli %1, %twos : tensor<3xi64>
  // expected-remark @+2 {{shape [2]}}
  // expected-remark @+1 {{value [2*%arg0, 2*%arg1[1]]}}
  %3 = tensor.extract_slice %2[0] [2] [2] : tensor<3xi64> to tensor<2xi64>
  // expected-remark @+1 {{value [2*%arg1[1]]}}
  %4 = tensor.extract %3[%c1] : tensor<2xi64>
  return
}

// -----

// Extents are taken to fit their type. Other integers may be meant to wrap.
func.func @wrapping(%x: tensor<?xf32>, %narrow: i32, %wide: i64) {
  %c0 = arith.constant 0 : index
  %four = arith.constant 4 : i64
  // expected-remark @+1 {{value [%arg0#0]}}
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  // expected-remark @+1 {{value [%arg0#0]}}
  %0 = arith.index_cast %n : index to i32
  // expected-remark @+1 {{value [%arg0#0*%arg0#0]}}
  %1 = arith.muli %0, %0 : i32
  // expected-remark @+1 {{value [%2]}}
  %2 = arith.muli %narrow, %narrow : i32
  // expected-remark @+1 {{value [4*%arg2]}}
  %3 = arith.muli %wide, %four : i64
  // expected-remark @+1 {{value [%4]}}
  %4 = arith.divsi %3, %four : i64
  // expected-remark @+1 {{value [div(%arg2, 4)]}}
  %5 = arith.divsi %wide, %four : i64
  // expected-remark @+1 {{value [%6]}}
  %6 = arith.trunci %wide : i64 to i32
  return
}

// -----

func.func @true_is_one(%flag: i1) {
  %c0 = arith.constant 0 : index
  %true = arith.constant true
  // expected-remark @+2 {{shape [2]}}
  // expected-remark @+1 {{value [1, %arg0]}}
  %flags = tensor.from_elements %true, %flag : tensor<2xi1>
  // expected-remark @+1 {{value [1]}}
  %first = tensor.extract %flags[%c0] : tensor<2xi1>
  // expected-remark @+1 {{value [1]}}
  %n = arith.index_castui %first : i1 to index
  return
}

// -----

// Beside a literal -1, an entry of unknown sign is not the one that is inferred.
func.func @entry_beside_wildcard(%x: tensor<?xf32>, %n: index) {
  // expected-remark @+1 {{shape [div(%arg0#0, %arg1), %arg1]}}
  %y = ein.reshape %x to [-1, %n] : (tensor<?xf32>) -> tensor<?x?xf32>
  return
}
