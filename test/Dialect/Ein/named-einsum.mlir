// RUN: my-opt %s -split-input-file -verify-diagnostics | FileCheck %s
// RUN: my-opt %s -split-input-file -verify-diagnostics --ein-expand-named | FileCheck %s --check-prefix=EXPANDED

// CHECK-LABEL: func @scores
// CHECK: ein.named_einsum "b s (h d), b t (h d) -> b h s t" %arg0, %arg1 sizes [h = 8] :
// EXPANDED-LABEL: func @scores
// EXPANDED-COUNT-2: ein.reshape {{.*}} -> tensor<?x?x8x64xf32>
// EXPANDED-NEXT: ein.einsum {{.*}} -> tensor<?x8x?x?xf32>
func.func @scores(%q: tensor<?x?x512xf32>, %k: tensor<?x?x512xf32>) -> tensor<?x8x?x?xf32> {
  %y = ein.named_einsum "b s (h d), b t (h d) -> b h s t" %q, %k sizes [h = 8]
      : (tensor<?x?x512xf32>, tensor<?x?x512xf32>) -> tensor<?x8x?x?xf32>
  return %y : tensor<?x8x?x?xf32>
}

// CHECK-LABEL: func @repeat
// CHECK: sizes ["h\C3\B6he" = %arg1, c = 2]
// EXPANDED-LABEL: func @repeat
// EXPANDED: ein.transpose
// EXPANDED: ein.broadcast
// EXPANDED: ein.reshape {{.*}} -> tensor<?x1x15xf32>
func.func @repeat(%x: tensor<3x5x2xf32>, %n: index) -> tensor<*xf32> {
  %y = ein.named_einsum "... c -> (c höhe) () (...)" %x sizes ["höhe" = %n, c = 2] : (tensor<3x5x2xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @indivisible(%x: tensor<2x10xf32>) {
  // expected-error @+1 {{axis 1 of operand 0, 'h' (column 4) times 'd' (column 6), has extent 10, which does not divide by 4}}
  %y = ein.named_einsum "b (h d) -> h" %x sizes [h = 4] : (tensor<2x10xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @other_extent(%x: tensor<2xf32>, %z: tensor<3xf32>) {
  // expected-error @+1 {{axis 0 of operand 1, 'i' (column 1), has extent 3, not 2}}
  %y = ein.named_einsum "i, i ->" %x, %z : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @no_size(%x: tensor<2xf32>) {
  // expected-error @+1 {{'r' (column 8) needs a size, since no operand has it}}
  %y = ein.named_einsum "i -> i r" %x : (tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @two_sizes(%x: tensor<2xf32>) {
  // expected-error @+1 {{there are two sizes for 'i'}}
  %y = ein.named_einsum "i -> i" %x sizes [i = 2, i = 2] : (tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @syntax(%x: tensor<2xf32>) {
  // expected-error @+1 {{'2x' (column 6) is neither a name nor a positive number}}
  %y = ein.named_einsum "i -> 2x" %x : (tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @operand_count(%x: tensor<2xf32>) {
  // expected-error @+1 {{the pattern has 2 operands, but got 1}}
  %y = ein.named_einsum "i, i -> i" %x : (tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @stray_ellipsis(%x: tensor<2xf32>) {
  // expected-error @+1 {{the result has '...' (column 6), but no operand has one}}
  %y = ein.named_einsum "i -> ... i" %x : (tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @mixed_types(%x: tensor<2xf32>, %z: tensor<2xf64>) {
  // expected-error @+1 {{has an operand of 'f64' but a result of 'f32'}}
  %y = ein.named_einsum "i, i ->" %x, %z : (tensor<2xf32>, tensor<2xf64>) -> tensor<*xf32>
  return
}
