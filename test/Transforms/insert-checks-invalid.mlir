// Faults that take more than one op to see. Each faulty op is dead.
// RUN: my-opt %s -split-input-file -verify-diagnostics --ein-insert-checks

func.func @constant_entry(%x: tensor<6xf32>) {
  %n = arith.constant 4 : index
  // expected-error @+1 {{the element counts 6 and 4 differ}}
  %y = ein.reshape %x to [%n] : (tensor<6xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @rank_behind_a_cast(%x: tensor<2x3xf32>) {
  %any = tensor.cast %x : tensor<2x3xf32> to tensor<*xf32>
  // expected-error @+1 {{operand 0 has rank 2, but its subscripts have 1 labels}}
  %y = ein.einsum "i" %any : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @earlier_fact(%x: tensor<?xf32>) {
  %0 = ein.reshape %x to [2, 3] : (tensor<?xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{cannot squeeze axis 0 of [6]: its extent is not 1}}
  %1 = ein.squeeze %x axes [0] : (tensor<?xf32>) -> tensor<f32>
  return
}

// -----

func.func @squeeze_of_dynamic_extents(%x: tensor<1x?xf32>) {
  // expected-error @+1 {{a squeeze of dynamic extents needs `axes`}}
  %y = ein.squeeze %x : (tensor<1x?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @cast(%x: tensor<6xf32>) {
  %0 = tensor.cast %x : tensor<6xf32> to tensor<?xf32>
  // expected-error @+1 {{axis 0 of the result has extent 6, but is declared as 5}}
  %1 = tensor.cast %0 : tensor<?xf32> to tensor<5xf32>
  return
}

// -----

func.func @elementwise(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %0 = tensor.cast %a : tensor<2xf32> to tensor<?xf32>
  %1 = tensor.cast %b : tensor<3xf32> to tensor<?xf32>
  // expected-error @+1 {{the operands of an elementwise op have shapes [2] and [3]}}
  %2 = arith.addf %0, %1 : tensor<?xf32>
  return
}

// -----

func.func @slice(%x: tensor<6xf32>) {
  %n = arith.constant 3 : index
  // expected-error @+1 {{the slice at offset 2 with size 3 and step 2 leaves axis 0 of extent 6}}
  %y = tensor.extract_slice %x[2] [%n] [2] : tensor<6xf32> to tensor<?xf32>
  return
}

// -----

func.func @extract(%x: tensor<6xf32>) {
  %i = arith.constant 6 : index
  // expected-error @+1 {{index 6 is out of range for extent 6}}
  %y = tensor.extract %x[%i] : tensor<6xf32>
  return
}

// -----

func.func @division(%n: index) {
  %zero = arith.subi %n, %n : index
  // expected-error @+1 {{division by zero}}
  %y = arith.divsi %n, %zero : index
  return
}

// -----

func.func @empty() {
  %n = arith.constant -3 : index
  // expected-error @+1 {{shape [-3] has a negative extent}}
  %y = tensor.empty(%n) : tensor<?xf32>
  return
}

// -----

func.func @even_extent_is_not_one(%x: tensor<?x2xf32>) {
  %flat = ein.reshape %x to [-1] : (tensor<?x2xf32>) -> tensor<?xf32>
  // expected-error @below {{its extent is not 1}}
  %y = ein.squeeze %flat axes [0] : (tensor<?xf32>) -> tensor<f32>
  return
}
