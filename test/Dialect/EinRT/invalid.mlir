// RUN: my-opt %s -split-input-file -verify-diagnostics

func.func @pieces(%ok: i1, %n: index) {
  // expected-error @+1 {{needs one more piece of text than numbers}}
  einrt.assert %ok, ["extent "](%n)
  return
}

// -----

func.func @sizes(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{needs a size and a stride for each axis}}
  %y = einrt.view %x sizes [%n] : tensor<4xf32> to tensor<?x?xf32>
  return
}

// -----

func.func @strides(%x: tensor<4xf32>, %n: index) {
  // expected-error @+1 {{needs a size and a stride for each axis}}
  %y = einrt.view %x sizes [%n] offset %n strides [%n, %n] : tensor<4xf32> to tensor<?xf32>
  return
}

// -----

func.func @missing_kernel(%n: index) {
  // expected-error @+1 {{needs a function of its arguments, a part and a count}}
  einrt.launch @nowhere[%n](%n) : index
  return
}

// -----

func.func @kernel_arguments(%n: index) {
  // expected-error @+1 {{needs a function of its arguments, a part and a count}}
  einrt.launch @kernel_arguments[%n](%n) : index
  return
}

// -----

func.func private @kernel(index, index, index)

func.func @kernel_without_a_thread(%n: index) {
  // expected-error @+1 {{needs a function of its arguments, a part, a count and a thread}}
  einrt.launch @kernel[%n on %n](%n) : index
  return
}
