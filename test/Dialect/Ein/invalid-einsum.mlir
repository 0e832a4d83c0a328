// RUN: my-opt %s -split-input-file -verify-diagnostics

func.func @not_a_label(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{'$' (U+0024) in the equation is not a}}
  %y = ein.einsum "i$" %a : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @syntax_with_unranked_operand(%a: tensor<*xf32>) {
  // expected-error @+1 {{output label 'i' is repeated}}
  %y = ein.einsum "i->ii" %a : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @unknown_output(%a: tensor<2xf32>) {
  // expected-error @+1 {{output label 'j' is in no operand}}
  %y = ein.einsum "i->j" %a : (tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @operand_count(%a: tensor<2xf32>) {
  // expected-error @+1 {{subscripts for 2 operands, but there are 1}}
  %y = ein.einsum "i,j" %a : (tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @operand_rank(%a: tensor<2xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{operand 1 has rank 2, but its subscripts have 1 labels}}
  %y = ein.einsum "i,j" %a, %b : (tensor<2xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @extents(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) {
  // expected-error @+1 {{label 'j' has extent 4 in operand 1, but 3 in an earlier one}}
  %y = ein.einsum "ij,jk" %a, %b : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @extents_around_a_dynamic_one(%a: tensor<3xf32>, %b: tensor<?xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{label 'i' has extent 4 in operand 2, but 3 in an earlier one}}
  %y = ein.einsum "i,i,i" %a, %b, %c : (tensor<3xf32>, tensor<?xf32>, tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @zero_does_not_stretch(%a: tensor<0xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{label 'i' has extent 2 in operand 1, but 0 in an earlier one}}
  %y = ein.einsum "i,i" %a, %b : (tensor<0xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @ellipses(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{label '...' has extent 2 in operand 1, but 3 in an earlier one}}
  %y = ein.einsum "...,..." %a, %b : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @diagonal_does_not_stretch(%a: tensor<1x3xf32>) {
  // expected-error @+1 {{label 'i' has extents 1 and 3 in the diagonal of operand 0}}
  %y = ein.einsum "ii" %a : (tensor<1x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @declared_extent(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{axis 0 of the result has extent 3, but is declared as 2}}
  %y = ein.einsum "ij->j" %a : (tensor<2x3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @result_bytes(%a: tensor<4294967296xf32>, %b: tensor<4294967296xf32>) {
  // expected-error @+1 {{is over the limit of int64 bytes}}
  %y = ein.einsum "i,j" %a, %b : (tensor<4294967296xf32>, tensor<4294967296xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @path_position(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{path}}
  %y = ein.einsum "i,i" %a, %b {path = [array<i64: 0, 2>]} : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @path_too_short(%a: tensor<2xf32>, %b: tensor<2xf32>, %c: tensor<2xf32>) {
  // expected-error @+1 {{path}}
  %y = ein.einsum "i,i,i" %a, %b, %c {path = [array<i64: 0, 1>]} : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @mixed_elements(%a: tensor<2xf32>, %b: tensor<2xf64>) {
  // expected-error @+1 {{has an operand of 'f64' but a result of 'f32'}}
  %y = ein.einsum "i,i" %a, %b : (tensor<2xf32>, tensor<2xf64>) -> tensor<f32>
  return
}

// -----

func.func @no_operands() {
  // expected-error @+1 {{subscripts for 1 operands, but there are 0}}
  %y = ein.einsum "" : () -> tensor<f32>
  return
}

// -----

// expected-error @+1 {{ein.size_hint of argument 0 must be an array<i64> with a size for each axis}}
func.func @short_hint(%a: tensor<?x?xf32> {ein.size_hint = array<i64: 4>}) {
  return
}

// -----

// expected-error @+1 {{unknown argument attribute "ein.hint"}}
func.func @unknown_attribute(%a: tensor<?xf32> {ein.hint}) {
  return
}
