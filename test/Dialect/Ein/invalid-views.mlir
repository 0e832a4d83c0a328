// RUN: my-opt %s -split-input-file -verify-diagnostics

func.func @reshape_below_minus_one(%x: tensor<6xf32>) {
  // expected-error @+1 {{cannot reshape to [-2, 3]: entry -2 is below -1}}
  %y = ein.reshape %x to [-2, 3] : (tensor<6xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape_two_wildcards(%x: tensor<?xf32>) {
  // expected-error @+1 {{more than one entry is -1}}
  %y = ein.reshape %x to [-1, -1] : (tensor<?xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape_counts_differ(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot reshape [2, 3] to [4, 2]: the element counts 6 and 8 differ}}
  %y = ein.reshape %x to [4, 2] : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape_zero_is_literal(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{the element counts 6 and 0 differ}}
  %y = ein.reshape %x to [0, 3] : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape_does_not_divide(%x: tensor<6xf32>) {
  // expected-error @+1 {{6 elements do not divide by 4}}
  %y = ein.reshape %x to [-1, 4] : (tensor<6xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape_wildcard_beside_zero(%x: tensor<0xf32>) {
  // expected-error @+1 {{-1 stands beside a zero extent}}
  %y = ein.reshape %x to [-1, 0] : (tensor<0xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape_overflows_to_zero(%x: tensor<0xf32>) {
  // expected-error @+1 {{the element count is over the limit of int64}}
  %y = ein.reshape %x to [4611686018427387904, 4] : (tensor<0xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape_unranked_wildcard_beside_zero(%x: tensor<*xf32>) {
  // expected-error @+1 {{-1 stands beside a zero extent}}
  %y = ein.reshape %x to [-1, 0] : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @reshape_without_entries(%x: tensor<6xf32>) {
  // expected-error @+1 {{expected either a list or a tensor of integers}}
  %y = ein.reshape %x  : (tensor<6xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @declared_extent(%x: tensor<6xf32>) {
  // expected-error @+1 {{axis 0 of the result has extent 3, but is declared as 4}}
  %y = ein.reshape %x to [-1, 2] : (tensor<6xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @declared_rank(%x: tensor<?xf32>, %n: index) {
  // expected-error @+1 {{the result has shape [?, 2], but is declared with rank 1}}
  %y = ein.reshape %x to [%n, 2] : (tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @declared_element(%x: tensor<6xf32>) {
  // expected-error @+1 {{has an operand of 'f32' but a result of 'f64'}}
  %y = ein.reshape %x to [6] : (tensor<6xf32>) -> tensor<6xf64>
  return
}

// -----

func.func @unsigned_element(%x: tensor<6xui8>) {
  // expected-error @+1 {{operand #0 must be tensor of}}
  %y = ein.contiguous %x : tensor<6xui8>
  return
}

// -----

func.func @shape_of_dynamic_length(%x: tensor<6xf32>, %s: tensor<?xi64>) {
  // expected-error @+1 {{1D tensor of i32, i64 or index with a static length}}
  %y = ein.reshape %x to %s : (tensor<6xf32>, tensor<?xi64>) -> tensor<*xf32>
  return
}

// -----

func.func @shape_too_long(%x: tensor<6xf32>, %s: tensor<65xi64>) {
  // expected-error @+1 {{rank 65 is over the limit of rank 64}}
  %y = ein.reshape %x to %s : (tensor<6xf32>, tensor<65xi64>) -> tensor<*xf32>
  return
}

// -----

func.func @missing_dynamic_entry(%x: tensor<6xf32>) {
  // expected-error @+1 {{the list's dynamic entries do not match its values}}
  %y = ein.reshape %x to [-9223372036854775808] : (tensor<6xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @squeeze_extent(%x: tensor<1x4xf32>) {
  // expected-error @+1 {{cannot squeeze axis 1 of [1, 4]: its extent is not 1}}
  %y = ein.squeeze %x axes [-1] : (tensor<1x4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @squeeze_range(%x: tensor<1x4xf32>) {
  // expected-error @+1 {{axis -3 is out of range for rank 2}}
  %y = ein.squeeze %x axes [-3] : (tensor<1x4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @squeeze_repeat(%x: tensor<1x1xf32>) {
  // expected-error @+1 {{axis 0 is repeated in [0, -2]}}
  %y = ein.squeeze %x axes [0, -2] : (tensor<1x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @squeeze_too_many(%x: tensor<1xf32>, %n: index) {
  // expected-error @+1 {{cannot squeeze 2 axes from rank 1}}
  %y = ein.squeeze %x axes [%n, %n] : (tensor<1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @unsqueeze_range(%x: tensor<4xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y = ein.unsqueeze %x axes [2] : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @unsqueeze_repeat(%x: tensor<4xf32>) {
  // expected-error @+1 {{axis 2 is repeated in [2, -1]}}
  %y = ein.unsqueeze %x axes [2, -1] : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @unsqueeze_without_axes(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected either a list or a tensor of integers}}
  %y = ein.unsqueeze %x  : (tensor<4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @unsqueeze_past_the_rank_limit(%x: tensor<4xf32>, %s: tensor<64xi64>) {
  // expected-error @+1 {{rank 65 is over the limit of rank 64}}
  %y = ein.unsqueeze %x axes %s : (tensor<4xf32>, tensor<64xi64>) -> tensor<*xf32>
  return
}

// -----

func.func @transpose_count(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot transpose [2, 3] with 1 axes}}
  %y = ein.transpose %x axes [0] : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @transpose_range(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y = ein.transpose %x axes [0, 2] : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @transpose_repeat(%x: tensor<*xf32>) {
  // expected-error @+1 {{axis 1 is repeated in [1, 1]}}
  %y = ein.transpose %x axes [1, 1] : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @transpose_unranked_declared_rank(%x: tensor<*xf32>) {
  // expected-error @+1 {{is declared with rank 1}}
  %y = ein.transpose %x axes [1, 0] : (tensor<*xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @broadcast_extent(%x: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast [3] to [2, 4]}}
  %y = ein.broadcast %x to [2, 4] : (tensor<3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @broadcast_shrinks(%x: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast [3] to [1]}}
  %y = ein.broadcast %x to [1] : (tensor<3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @broadcast_drops_an_axis(%x: tensor<1x3xf32>) {
  // expected-error @+1 {{cannot broadcast [1, 3] to [3]}}
  %y = ein.broadcast %x to [3] : (tensor<1x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @broadcast_negative(%x: tensor<1xf32>) {
  // expected-error @+1 {{an extent is negative}}
  %y = ein.broadcast %x to [-1] : (tensor<1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @broadcast_elements(%x: tensor<1xf32>) {
  // expected-error @+1 {{the element count is over the limit of int64}}
  %y = ein.broadcast %x to [4611686018427387904, 2] : (tensor<1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @broadcast_bytes(%x: tensor<1xf32>) {
  // expected-error @+1 {{is over the limit of int64 bytes}}
  %y = ein.broadcast %x to [4611686018427387904] : (tensor<1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @contiguous_extent(%x: tensor<6xf32>) {
  // expected-error @+1 {{axis 0 of the result has extent 6, but is declared as 5}}
  %y = ein.contiguous %x : tensor<6xf32> -> tensor<5xf32>
  return
}
