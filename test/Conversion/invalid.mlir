// RUN: my-opt %s -split-input-file -verify-diagnostics \
// RUN:   --ein-decompose --ein-lower-to-linalg=strided-views --ein-bufferize=forbid-copies

func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{cannot infer the rank of a tensor}}
  %y = ein.unsqueeze %x axes [0] : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @copy_that_was_not_placed(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  // expected-error @+2 {{bufferization needs a copy that was not planned}}
  // expected-error @+1 {{failed to bufferize op}}
  %1 = ein.reshape %0 to [6] : (tensor<3x2xf32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

// -----

func.func @scalable(%x: tensor<?xf32>, %i: index, %padding: f32) -> vector<[4]xf32> {
  // expected-error @below {{'vector.transfer_read' op cannot be lowered with scalable vectors}}
  %v = vector.transfer_read %x[%i], %padding : tensor<?xf32>, vector<[4]xf32>
  return %v : vector<[4]xf32>
}

// -----

func.func @buffer_of_vectors(%x: memref<2xvector<4xf32>>, %i: index, %padding: vector<4xf32>) -> vector<4xf32> {
  // expected-error @below {{'vector.transfer_read' op cannot be lowered on a buffer of vectors}}
  %v = vector.transfer_read %x[%i], %padding : memref<2xvector<4xf32>>, vector<4xf32>
  return %v : vector<4xf32>
}

// -----

func.func @other_dialect(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{'tosa.abs' op cannot be lowered to native code}}
  %y = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
