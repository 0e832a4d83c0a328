// Each program is one that upstream's canonicalizer gets wrong, with its number
// in LLVM's tracker if it has one. Once a second check fails, the rewrite is
// mended, and Simplify.cpp may list its op.

// RUN: split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{check} = einc run %t/%{name} | FileCheck %t/%{name} && \
// DEFINE:   not sh -c 'my-opt "$0" --canonicalize -o "$0.wrong" && einc run "$0.wrong" | FileCheck "$0"' %t/%{name}
// REDEFINE: %{name} = while-219456
// RUN: %{check}
// REDEFINE: %{name} = forall-172981
// RUN: %{check}
// REDEFINE: %{name} = trip-count-179985
// RUN: %{check}
// REDEFINE: %{name} = growing-loop
// RUN: %{check}
// REDEFINE: %{name} = index-cast-90296
// RUN: %{check}
// REDEFINE: %{name} = expand-180705
// RUN: %{check}
// REDEFINE: %{name} = strided-pad
// RUN: %{check}
// REDEFINE: %{name} = masked-copy-192966
// RUN: %{check}
// REDEFINE: %{name} = read-in-mask
// RUN: %{check}
// REDEFINE: %{name} = complex-221384
// RUN: %{check}
// REDEFINE: %{name} = tosa-from-bool-57951
// RUN: %{check}
// REDEFINE: %{name} = tosa-to-bool-150302
// RUN: %{check}
// REDEFINE: %{name} = tosa-times-zero
// RUN: %{check}
// REDEFINE: %{name} = tosa-broadcast-181114
// RUN: %{check}

//--- while-219456
// CHECK: [16]
!T = tensor<1xi32>
func.func @main() -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant dense<1> : !T
  %y:3 = scf.while (%i = %c0, %x = %one) : (index, !T) -> (index, !T, !T) {
    %more = arith.cmpi slt, %i, %c2 : index
    %next = scf.if %more -> !T {
      %twice = arith.addi %x, %x : !T
      scf.yield %twice : !T
    } else {
      scf.yield %x : !T
    }
    scf.condition(%more) %i, %next, %next : index, !T, !T
  } do {
  ^bb0(%i: index, %a: !T, %b: !T):
    %j = arith.addi %i, %c1 : index
    %sum = arith.addi %a, %b : !T
    scf.yield %j, %sum : index, !T
  }
  return %y#1 : !T
}

//--- forall-172981
// CHECK: [2, 2]
func.func @main() -> tensor<?xi32> {
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %one = arith.constant dense<1> : tensor<1xi32>
  %two = arith.constant dense<2> : tensor<1xi32>
  %any = tensor.cast %zeros : tensor<2xi32> to tensor<?xi32>
  %y:2 = scf.forall (%i) in (2) shared_outs(%a = %any, %b = %any) -> (tensor<?xi32>, tensor<?xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %b[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
      tensor.parallel_insert_slice %two into %a[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  return %y#0 : tensor<?xi32>
}

//--- trip-count-179985
// CHECK: -100
func.func @main() -> i8 {
  %c0 = arith.constant 0 : i8
  %first = arith.constant -100 : i8
  %c100 = arith.constant 100 : i8
  %y = scf.for %i = %first to %c100 step %c100 iter_args(%total = %c0) -> i8 : i8 {
    %sum = arith.addi %total, %i : i8
    scf.yield %sum : i8
  }
  return %y : i8
}

//--- growing-loop
// CHECK: [1, 1, 1, 1]
func.func @main() -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant dense<1> : tensor<1xi32>
  %start = tensor.cast %one : tensor<1xi32> to tensor<?xi32>
  %y = scf.for %i = %c0 to %c2 step %c1 iter_args(%x = %start) -> tensor<?xi32> {
    %twice = tensor.concat dim(0) %x, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  }
  return %y : tensor<?xi32>
}

//--- index-cast-90296
// CHECK: {{^}}5
func.func private @low_byte(%x: index) -> index {
  %byte = arith.index_cast %x : index to i8
  %y = arith.index_cast %byte : i8 to index
  return %y : index
}
func.func @main() -> index {
  %x = arith.constant 261 : index
  %y = call @low_byte(%x) : (index) -> index
  return %y : index
}

//--- expand-180705
// CHECK: [7, 7, 7, 7]
func.func private @expand(%x: tensor<6x4xi32>) -> tensor<2x3x?x?xi32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %any = tensor.cast %x : tensor<6x4xi32> to tensor<6x?xi32>
  %y = tensor.expand_shape %any [[0, 1], [2, 3]] output_shape [%c2, 3, %c1, %c4] : tensor<6x?xi32> into tensor<2x3x?x?xi32>
  return %y : tensor<2x3x?x?xi32>
}
func.func @main() -> tensor<2x3x?x?xi32> {
  %x = arith.constant dense<7> : tensor<6x4xi32>
  %y = call @expand(%x) : (tensor<6x4xi32>) -> tensor<2x3x?x?xi32>
  return %y : tensor<2x3x?x?xi32>
}

//--- strided-pad
// CHECK: [0, 0, 7, 0, 8, 0]
func.func @main() -> tensor<6xi32> {
  %x = arith.constant dense<[7, 8]> : tensor<2xi32>
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<6xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<6xi32>) -> tensor<6xi32>
  %padded = tensor.pad %x low[1] high[0] { ^bb0(%i: index): tensor.yield %zero : i32 } : tensor<2xi32> to tensor<3xi32>
  %y = tensor.insert_slice %padded into %zeros[0] [3] [2] : tensor<3xi32> into tensor<6xi32>
  return %y : tensor<6xi32>
}

//--- masked-copy-192966
// CHECK: [1, 9]
func.func @main() -> tensor<2xi32> {
  %x = arith.constant dense<[1, 2]> : tensor<2xi32>
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %mask = vector.constant_mask [1] : vector<2xi1>
  %empty = tensor.empty() : tensor<2xi32>
  %v = vector.transfer_read %x[%c0], %nine, %mask : tensor<2xi32>, vector<2xi32>
  %y = vector.transfer_write %v, %empty[%c0] : vector<2xi32>, tensor<2xi32>
  return %y : tensor<2xi32>
}

//--- read-in-mask
// CHECK: {{^}}10
func.func private @sum_first(%v: vector<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %mask = vector.constant_mask [1] : vector<2xi1>
  %empty = tensor.empty() : tensor<2xi32>
  %x = vector.transfer_write %v, %empty[%c0] {in_bounds = [true]} : vector<2xi32>, tensor<2xi32>
  %w = vector.mask %mask {
    vector.transfer_read %x[%c0], %nine {in_bounds = [true]} : tensor<2xi32>, vector<2xi32>
  } : vector<2xi1> -> vector<2xi32>
  %y = vector.reduction <add>, %w : vector<2xi32> into i32
  return %y : i32
}
func.func @main() -> i32 {
  %v = arith.constant dense<[1, 2]> : vector<2xi32>
  %y = call @sum_first(%v) : (vector<2xi32>) -> i32
  return %y : i32
}

//--- complex-221384
// CHECK: {{^}}0+0j
func.func private @absorb(%small: f32, %large: f32) -> complex<f32> {
  %a = complex.create %small, %small : complex<f32>
  %b = complex.create %large, %large : complex<f32>
  %sum = complex.add %a, %b : complex<f32>
  %y = complex.sub %sum, %b : complex<f32>
  return %y : complex<f32>
}
func.func @main() -> complex<f32> {
  %small = arith.constant 1.0 : f32
  %large = arith.constant 1.0e30 : f32
  %y = call @absorb(%small, %large) : (f32, f32) -> complex<f32>
  return %y : complex<f32>
}

//--- tosa-from-bool-57951
// CHECK: [1]
func.func @main() -> tensor<1xf32> {
  %x = "tosa.const"() {values = dense<true> : tensor<1xi1>} : () -> tensor<1xi1>
  %y = tosa.cast %x : (tensor<1xi1>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}

//--- tosa-to-bool-150302
// CHECK: [true]
func.func @main() -> tensor<1xi1> {
  %x = "tosa.const"() {values = dense<2.5> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.cast %x : (tensor<1xf32>) -> tensor<1xi1>
  return %y : tensor<1xi1>
}

//--- tosa-times-zero
// CHECK: nan
func.func @main() -> tensor<2xf32> {
  %x = arith.constant dense<[1.0, 0x7F800000]> : tensor<2xf32>
  %zeros = "tosa.const"() {values = dense<0.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.mul %x, %zeros, %shift : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

//--- tosa-broadcast-181114
// CHECK: [5, 5]
func.func private @add_zeros(%x: tensor<?xi32>) -> tensor<?xi32> {
  %zeros = "tosa.const"() {values = dense<0> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = tosa.add %x, %zeros : (tensor<?xi32>, tensor<2xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @main() -> tensor<?xi32> {
  %x = arith.constant dense<5> : tensor<1xi32>
  %any = tensor.cast %x : tensor<1xi32> to tensor<?xi32>
  %y = call @add_zeros(%any) : (tensor<?xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
