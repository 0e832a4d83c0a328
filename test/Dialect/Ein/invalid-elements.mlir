// RUN: my-opt %s -split-input-file -verify-diagnostics

// Each of these types has the kind or the width of an element that the ops take.
func.func @foreign_element(%x: tensor<2xi4>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xi4>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xi9>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xi9>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xi128>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xi128>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xui8>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xui8>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xsi32>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xsi32>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xindex>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xindex>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xf8E5M2>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xf8E5M2>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xtf32>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xtf32>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xf80>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xf80>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xcomplex<f16>>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xcomplex<f16>>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xcomplex<bf16>>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xcomplex<bf16>>
  return
}

// -----

func.func @foreign_element(%x: tensor<2xcomplex<i32>>) {
  // expected-error @+1 {{must be tensor of i1, i8 to i64}}
  %y = ein.contiguous %x : tensor<2xcomplex<i32>>
  return
}
