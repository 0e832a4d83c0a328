// RUN: my-opt %s --split-input-file --ein-emit-kernels --verify-diagnostics

// Folding may make any size constant, so the verifier accepts all these calls.
// RUN: my-opt %s --split-input-file -o /dev/null

einrt.kernel @reverse(%x: memref<*xf32>, %y: memref<*xf32>) sizes [#einrt.size<likely = 4>] {
  einrt.nest ()[s0] -> (s0) {
    // expected-note @below {{the access is here}}
    %0 = einrt.read %x at (d0)[s0] -> (3 - d0) : f32
    einrt.write %0 to %y at (d0)[s0] -> (d0 * 2) : f32
  }
}

func.func @within(%x: memref<4xf32>, %y: memref<7xf32>, %n: index) {
  %none = arith.constant 0 : index
  %all = arith.constant 4 : index
  einrt.call @reverse(%x, %y) sizes [%all] : memref<4xf32>, memref<7xf32>
  einrt.call @reverse(%x, %x) sizes [%none] : memref<4xf32>, memref<4xf32>
  einrt.call @reverse(%x, %y) sizes [%n] : memref<4xf32>, memref<7xf32>
  return
}

func.func @never_run(%x: memref<4xf32>, %flag: i1) {
  %n = arith.constant 9 : index
  scf.if %flag {
    einrt.call @reverse(%x, %x) sizes [%n] : memref<4xf32>, memref<4xf32>
  }
  %false = arith.constant false
  einrt.assert %false, ["too long"]
  einrt.call @reverse(%x, %x) sizes [%n] : memref<4xf32>, memref<4xf32>
  return
}

func.func @before(%x: memref<4xf32>, %y: memref<9xf32>) {
  %n = arith.constant 5 : index
  // expected-error @below {{passes 4 elements as argument 0, but its kernel accesses offset -1}}
  einrt.call @reverse(%x, %y) sizes [%n] : memref<4xf32>, memref<9xf32>
  return
}

// -----

einrt.kernel @fill(%a: f32, %y: memref<*xf32>) {
  // expected-note @below {{the access is here}}
  einrt.nest () -> (2, 4) { einrt.write %a to %y at (d0, d1) -> (d0 * 4 + d1) : f32 }
}

func.func @beyond(%a: f32, %y: memref<7xf32>) {
  // expected-error @below {{passes 7 elements as argument 1, but its kernel accesses offset 7}}
  einrt.call @fill(%a, %y) : f32, memref<7xf32>
  return
}

// -----

einrt.kernel @words(%x: memref<*xi8>, %y: memref<*xi32>) {
  einrt.nest () -> (2) {
    // expected-note @below {{the access is here}}
    %0 = einrt.read %x at (d0) -> (d0) : i32 of i8
    einrt.write %0 to %y at (d0) -> (d0) : i32
  }
}

func.func @part_of_a_word(%x: memref<7xi8>, %y: memref<2xi32>) {
  // expected-error @below {{passes 7 elements as argument 0, but its kernel accesses offset 1}}
  einrt.call @words(%x, %y) sizes [] : memref<7xi8>, memref<2xi32>
  return
}
