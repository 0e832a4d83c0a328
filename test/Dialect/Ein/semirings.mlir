// RUN: my-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: ein.einsum "i->"
// CHECK: ein.einsum umax_plus "i,i->"
// CHECK: ein.einsum product "i->"
func.func @keywords(%a: tensor<2xi32>) {
  %0 = ein.einsum plus_times "i->" %a : (tensor<2xi32>) -> tensor<i32>
  %1 = ein.einsum umax_plus "i,i->" %a, %a : (tensor<2xi32>, tensor<2xi32>) -> tensor<i32>
  %2 = ein.einsum product "i->" %a : (tensor<2xi32>) -> tensor<i32>
  return
}

// -----

func.func @unknown(%a: tensor<2xf32>) {
  // expected-error @+1 {{the semiring 'tropical' is not one of plus_times, max_plus}}
  %0 = ein.einsum tropical "i->" %a : (tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @unknown_number(%a: tensor<2xf32>) {
  // expected-error @+1 {{failed to satisfy constraint: the number of a semiring}}
  %0 = "ein.einsum"(%a) <{equation = "i->", semiring = 9 : i32}> : (tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @log_of_integers(%a: tensor<*xi32>) {
  // expected-error @+1 {{'log' takes real floats, but got i32}}
  %0 = ein.einsum log "i->" %a : (tensor<*xi32>) -> tensor<i32>
  return
}

// -----

func.func @maximum_of_complex_numbers(%a: tensor<2xcomplex<f32>>) {
  // expected-error @+1 {{'max_plus' takes real floats or integers of 8 bits or more, but got complex<f32>}}
  %0 = ein.einsum max_plus "i->" %a : (tensor<2xcomplex<f32>>) -> tensor<complex<f32>>
  return
}

// -----

func.func @product_of_two(%a: tensor<2xf32>) {
  // expected-error @+1 {{'product' takes one operand, but got 2}}
  %0 = ein.einsum product "i,i->" %a, %a : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return
}
