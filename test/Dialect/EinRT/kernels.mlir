// RUN: my-opt %s --split-input-file --verify-diagnostics | my-opt --split-input-file | FileCheck %s

// CHECK-LABEL: einrt.kernel @lookup(%arg0: memref<*xf32>, %arg1: f32, %arg2: memref<*xf32>)
// CHECK-SAME: sizes [#einrt.size<likely = 9, min = 1>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1] -> (s1)
// CHECK: einrt.position (d0)[s0, s1] -> (-d0 + s0 - 1)
// CHECK: einrt.gather %arg0[%0] at (d0)[s0, s1] -> (d0 * 2) : f32
// CHECK: plan #einrt.plan<elementwise {unroll = 2}>
einrt.kernel @lookup(%x: memref<*xf32>, %a: f32, %y: memref<*xf32>)
    sizes [#einrt.size<likely = 9, min = 1>, #einrt.size<likely = 1, max = 1>] if ()[s0, s1] -> (s1) {
  einrt.nest ()[s0, s1] -> (s0) {
    %0 = einrt.position (d0)[s0, s1] -> (s0 - 1 - d0)
    %1 = einrt.gather %x[%0] at (d0)[s0, s1] -> (d0 * 2) : f32
    %2 = arith.mulf %1, %a : f32
    einrt.write %2 to %y at (d0)[s0, s1] -> (d0) : f32
  }
} plan #einrt.plan<elementwise {unroll = 2}>

// CHECK: einrt.call @lookup(%arg0, %arg1, %arg0) sizes [%arg2, %arg2] : memref<?xf32>, f32, memref<?xf32>
func.func @caller(%x: memref<?xf32>, %a: f32, %n: index) {
  einrt.call @lookup(%x, %a, %x) sizes [%n, %n] : memref<?xf32>, f32, memref<?xf32>
  return
}

// -----

einrt.kernel @fill(%a: f32, %y: memref<*xf32>) {
  einrt.nest () -> (4) { einrt.write %a to %y at (d0) -> (d0) : f32 }
}
func.func @other_element(%a: f32, %y: memref<4xf64>) {
  // expected-error @below {{needs a kernel that takes its arguments and sizes}}
  einrt.call @fill(%a, %y) : f32, memref<4xf64>
  return
}

// -----

// expected-error @below {{needs a body of nests}}
einrt.kernel @empty() {}

// -----

einrt.kernel @dimensions(%a: f32, %y: memref<*xf32>) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs a map of 1 dimensions and 0 symbols to one result}}
    einrt.write %a to %y at (d0, d1) -> (d0) : f32
  }
}

// -----

einrt.kernel @division(%a: f32, %y: memref<*xf32>) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs a map that only adds and multiplies}}
    einrt.write %a to %y at (d0) -> (d0 floordiv 2) : f32
  }
}

// -----

einrt.kernel @ordered_loops(%a: f32, %y: memref<*xf32>) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs distinct loops of its nest}}
    einrt.ordered_write %a to %y[] at (d0) -> (d0) along [1] : f32
  }
}

// -----

einrt.kernel @ordered_indices(%a: f32, %i: index, %y: memref<*xf32>) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs a map of 2 dimensions}}
    einrt.ordered_write %a to %y[%i] at (d0) -> (d0) along [0] : f32
  }
}

// -----

einrt.kernel @ordered_and_plain(%a: f32, %y: memref<*xf32>) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs a kernel without a sum, another write or shared loops}}
    einrt.ordered_write %a to %y[] at (d0) -> (d0) along [0] : f32
    einrt.write %a to %y at (d0) -> (d0) : f32
  }
}

// -----

einrt.kernel @no_write() {
  // expected-error @below {{needs a write, and at most two sums}}
  einrt.nest () -> (4) { %0 = einrt.position (d0) -> (d0) }
}

// -----

einrt.kernel @shared(%a: f32, %y: memref<*xf32>) {
  einrt.nest () -> (4) shared [0] { einrt.write %a to %y at (d0) -> (d0) : f32 }
  // expected-error @below {{needs distinct shared loops, with the extents of the first nest's}}
  einrt.nest () -> (5) shared [0] { einrt.write %a to %y at (d0) -> (d0) : f32 }
}

// -----

// expected-error @below {{belongs to no family of kernels}}
einrt.kernel @nothing_shared(%a: f32, %y: memref<*xf32>) {
  einrt.nest () -> (4) { einrt.write %a to %y at (d0) -> (d0) : f32 }
  einrt.nest () -> (5) { einrt.write %a to %y at (d0) -> (d0) : f32 }
}

// -----

einrt.kernel @kind(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{has the unknown kind 'mean'}}
    %0 = einrt.sum "mean" identity(0.0 : f32) over [0] of %a : f32
  }
}

// -----

einrt.kernel @kind_of_integers(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{cannot combine 'f32' by 'and'}}
    %0 = einrt.sum "and" identity(0.0 : f32) over [0] of %a : f32
  }
}

// -----

einrt.kernel @factors(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{takes one factor, or two if it adds}}
    %0 = einrt.sum "mul" identity(1.0 : f32) over [0] of %a, %a : f32
  }
}

// -----

einrt.kernel @bytes(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs two factors of i32 for 'signed_bytes', and an entry for each}}
    %0 = einrt.sum "add" identity(0.0 : f32) over [0] of %a, %a
        {signed_bytes = array<i1: false, true>} : f32
  }
}

// -----

einrt.kernel @unknown_update(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{names the update "sdot", but none of that name accumulates in 'f32'}}
    %0 = einrt.sum "add" identity(0.0 : f32) over [0] of %a, %a by "sdot" : f32
  }
}

// -----

einrt.kernel @update_of_one(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs two factors, and no 'signed_bytes', to name an update}}
    %0 = einrt.sum "add" identity(0.0 : f32) over [0] of %a by "fma" : f32
  }
}

// -----

einrt.kernel @update_and_bytes(%a: i32) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs two factors, and no 'signed_bytes', to name an update}}
    %0 = einrt.sum "add" identity(0 : i32) over [0] of %a, %a by "sdot" {signed_bytes = array<i1: true, true>} : i32
  }
}

// -----

einrt.kernel @other_semiring(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{combines by 'mul', but its update "fma" by 'add'}}
    %0 = einrt.sum "mul" identity(1.0 : f32) over [0] of %a, %a by "fma" : f32
  }
}

// -----

einrt.kernel @swapped_alone(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs an update for 'swapped'}}
    %0 = einrt.sum "add" identity(0.0 : f32) over [0] of %a, %a swapped : f32
  }
}

// -----

einrt.kernel @identity(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs an identity of its own type}}
    %0 = einrt.sum "add" identity(0 : i32) over [0] of %a : f32
  }
}

// -----

einrt.kernel @loops(%a: f32) {
  einrt.nest () -> (4) {
    // expected-error @below {{needs distinct loops of its nest}}
    %0 = einrt.sum "add" identity(0.0 : f32) over [1] of %a : f32
  }
}

// -----

einrt.kernel @summed_write(%a: f32, %y: memref<*xf32>) {
  // expected-error @below {{uses the summed loop 0 outside the factors of its sum}}
  einrt.nest () -> (4) {
    %0 = einrt.sum "add" identity(0.0 : f32) over [0] of %a : f32
    einrt.write %0 to %y at (d0) -> (d0) : f32
  }
}

// -----

einrt.kernel @scalar_only(%a: complex<f32>, %y: memref<*xcomplex<f32>>) {
  einrt.nest () -> (4) {
    // expected-error @below {{has no vector form}}
    %0 = complex.exp %a : complex<f32>
    einrt.write %0 to %y at (d0) -> (d0) : complex<f32>
  }
}

// -----

einrt.kernel @odd_type(%x: memref<*xi3>) {
  einrt.nest () -> (4) {
    // expected-error @below {{has a type that no kernel can compute in}}
    %0 = einrt.read %x at (d0) -> (d0) : i3
    einrt.write %0 to %x at (d0) -> (d0) : i3
  }
}

// -----

einrt.kernel @narrower_read(%a: memref<*xi32>) {
  einrt.nest () -> (4) {
    // expected-error @below {{must read an element of its buffer, or an integer that holds several of them}}
    %0 = einrt.read %a at (d0) -> (d0) : i16 of i32
  }
}

// -----

einrt.kernel @second_sum(%a: memref<*xf32>, %y: memref<*xf32>) {
  einrt.nest () -> (4, 8) {
    %0 = einrt.read %a at (d0, d1) -> (d0) : f32
    %1 = einrt.sum "add" identity(0.0 : f32) over [1] of %0, %0 : f32
    // expected-error @below {{may be a second sum only if it adds products of f32}}
    %2 = einrt.sum "add" identity(0.0 : f32) over [0] of %1 : f32
    einrt.write %2 to %y at (d0, d1) -> (0) : f32
  }
}

// -----

einrt.kernel @subtotal_in_epilogue(%a: memref<*xf32>, %y: memref<*xf32>) {
  einrt.nest () -> (4, 8) {
    %0 = einrt.read %a at (d0, d1) -> (d0) : f32
    // expected-error @below {{may be used only by the factors of the second sum}}
    %1 = einrt.sum "add" identity(0.0 : f32) over [1] of %0, %0 : f32
    %3 = einrt.sum "add" identity(0.0 : f32) over [0] of %1, %0 : f32
    %2 = arith.addf %1, %3 : f32
    einrt.write %2 to %y at (d0, d1) -> (0) : f32
  }
}

// -----

einrt.kernel @outer_loops(%a: memref<*xf32>, %y: memref<*xf32>) {
  einrt.nest () -> (4, 8) {
    %0 = einrt.read %a at (d0, d1) -> (d0) : f32
    %1 = einrt.sum "add" identity(0.0 : f32) over [0] of %0, %0 : f32
    // expected-error @below {{needs factors that read along each of its loops, and along none of the first sum's}}
    %2 = einrt.sum "add" identity(0.0 : f32) over [1] of %1, %0 : f32
    einrt.write %2 to %y at (d0, d1) -> (0) : f32
  }
}

// -----

einrt.kernel @dynamic_inner_loop(%a: memref<*xf32>, %y: memref<*xf32>) sizes [#einrt.size<likely = 8>] {
  einrt.nest ()[s0] -> (4, s0) {
    %0 = einrt.read %a at (d0, d1)[s0] -> (d0) : f32
    %1 = einrt.sum "add" identity(0.0 : f32) over [1] of %0, %0 : f32
    // expected-error @below {{needs a first sum whose loops have static, positive extents}}
    %2 = einrt.sum "add" identity(0.0 : f32) over [0] of %1, %0 : f32
    einrt.write %2 to %y at (d0, d1)[s0] -> (0) : f32
  }
}
