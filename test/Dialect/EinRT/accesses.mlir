// RUN: my-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has a size whose 'min' is above its 'max'}}
einrt.kernel @sizes(%a: f32, %y: memref<*xf32>) sizes [#einrt.size<likely = 4, min = 5, max = 3>] {
  einrt.nest ()[s0] -> (s0) { einrt.write %a to %y at (d0)[s0] -> (d0) : f32 }
}

// -----

// A read may take any of the elements that its own row has written.
einrt.kernel @last_of_each_word(%a: i8, %y: memref<*xi8>) {
  %t = einrt.temporary : memref<*xi8>
  einrt.nest () -> (9, 8) shared [0] { einrt.write %a to %t at (d0, d1) -> (d0 * 8 + d1) : i8 }
  einrt.nest () -> (9, 2) shared [0] {
    %0 = einrt.read %t at (d0, d1) -> (d0 * 8 + d1 * 4 + 3) : i8
    einrt.write %0 to %y at (d0, d1) -> (d0 * 2 + d1) : i8
  }
}

// -----

einrt.kernel @next_row(%a: i8, %y: memref<*xi8>) {
  %t = einrt.temporary : memref<*xi8>
  einrt.nest () -> (9, 8) shared [0] { einrt.write %a to %t at (d0, d1) -> (d0 * 8 + d1) : i8 }
  // expected-error @below {{accesses other elements than nest 0 writes for the same index}}
  einrt.nest () -> (9, 2) shared [0] {
    %0 = einrt.read %t at (d0, d1) -> (d0 * 8 + d1 * 4 + 4) : i8
    einrt.write %0 to %y at (d0, d1) -> (d0 * 2 + d1) : i8
  }
}

// -----

einrt.kernel @other_stride(%a: f32, %t: memref<*xf32>, %y: memref<*xf32>) sizes [#einrt.size<likely = 8>] {
  einrt.nest ()[s0] -> (9, s0) shared [0] {
    einrt.write %a to %t at (d0, d1)[s0] -> (d0 * s0 + d1) : f32
  }
  // expected-error @below {{accesses other elements than nest 0 writes for the same index}}
  einrt.nest ()[s0] -> (9, s0) shared [0] {
    %0 = einrt.read %t at (d0, d1)[s0] -> (d0 * s0 * 2 + d1) : f32
    einrt.write %0 to %y at (d0, d1)[s0] -> (d0 * s0 + d1) : f32
  }
}

// -----

einrt.kernel @gathered(%a: f32, %i: index, %t: memref<*xf32>, %y: memref<*xf32>) {
  einrt.nest () -> (9) shared [0] { einrt.write %a to %t at (d0) -> (d0) : f32 }
  einrt.nest () -> (9) shared [0] {
    // expected-error @below {{cannot read a buffer that another nest writes}}
    %0 = einrt.gather %t[%i] at (d0) -> (d0) : f32
    einrt.write %0 to %y at (d0) -> (d0) : f32
  }
}

// -----

einrt.kernel @read_first(%a: f32, %y: memref<*xf32>) {
  // expected-error @below {{needs one write, which is the first of its nest and precedes all reads}}
  %t = einrt.temporary : memref<*xf32>
  einrt.nest () -> (9) shared [0] {
    %0 = einrt.read %t at (d0) -> (d0) : f32
    einrt.write %0 to %y at (d0) -> (d0) : f32
  }
  einrt.nest () -> (9) shared [0] { einrt.write %a to %t at (d0) -> (d0) : f32 }
}

// -----

einrt.kernel @columns(%a: f32, %y: memref<*xf32>) {
  // expected-error @below {{must be written without gaps, and with the shared loops outermost}}
  %t = einrt.temporary : memref<*xf32>
  einrt.nest () -> (9, 2) shared [0] { einrt.write %a to %t at (d0, d1) -> (d0 + d1 * 9) : f32 }
  einrt.nest () -> (9, 2) shared [0] {
    %0 = einrt.read %t at (d0, d1) -> (d0 + d1 * 9) : f32
    einrt.write %0 to %y at (d0, d1) -> (d0 * 2 + d1) : f32
  }
}

// -----

einrt.kernel @overwrites_carried_sum(%a: f32, %y: memref<*xf32>) {
  %t = einrt.temporary : memref<*xf32>
  einrt.nest () -> (9, 8) shared [0] { einrt.write %a to %t at (d0, d1) -> (d0 * 8 + d1) : f32 }
  // expected-error @below {{sums over a shared loop, and so must only combine the sum with what its result holds}}
  einrt.nest () -> (9, 8) shared [0] {
    %0 = einrt.read %t at (d0, d1) -> (d0 * 8 + d1) : f32
    %1 = einrt.sum "add" identity(0.0 : f32) over [0] of %0 : f32
    einrt.write %1 to %y at (d0, d1) -> (d1) : f32
  }
}

// -----

einrt.kernel @reads_carried_sum(%x: memref<*xf32>, %y: memref<*xf32>, %z: memref<*xf32>) {
  einrt.nest () -> (9, 8) shared [0] {
    %0 = einrt.read %x at (d0, d1) -> (d0 * 8 + d1) : f32
    %1 = einrt.sum "add" identity(0.0 : f32) over [0] of %0 : f32
    %2 = einrt.read %y at (d0, d1) -> (d1) : f32
    %3 = arith.addf %2, %1 : f32
    einrt.write %3 to %y at (d0, d1) -> (d1) : f32
  }
  // expected-error @below {{uses the result of nest 0, which sums over a shared loop}}
  einrt.nest () -> (9, 8) shared [0] {
    %0 = einrt.read %y at (d0, d1) -> (d1) : f32
    einrt.write %0 to %z at (d0, d1) -> (d0 * 8 + d1) : f32
  }
}
