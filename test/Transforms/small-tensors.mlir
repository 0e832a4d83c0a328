// RUN: my-opt %s -split-input-file --ein-infer-shapes | FileCheck %s

// torchvision rounds an image's size up to a multiple in this way.
// CHECK-LABEL: func @through_floats
// CHECK-SAME: -> tensor<320xf32>
func.func @through_floats(%x: tensor<f32>) -> tensor<*xf32> {
  %sizes = arith.constant dense<[300, 290]> : tensor<2xi64>
  %multiple = arith.constant dense<32.0> : tensor<f32>
  %lowest = arith.constant 0xFF800000 : f32
  %real = arith.sitofp %sizes : tensor<2xi64> to tensor<2xf32>
  %empty = tensor.empty() : tensor<f32>
  %start = linalg.fill ins(%lowest : f32) outs(%empty : tensor<f32>) -> tensor<f32>
  %most = linalg.reduce { arith.maximumf } ins(%real : tensor<2xf32>) outs(%start : tensor<f32>) dimensions = [0]
  %share = arith.divf %most, %multiple : tensor<f32>
  %count = math.ceil %share : tensor<f32>
  %rounded = arith.mulf %count, %multiple : tensor<f32>
  %whole = arith.fptosi %rounded : tensor<f32> to tensor<i64>
  %shape = ein.unsqueeze %whole axes [0] : (tensor<i64>) -> tensor<1xi64>
  %y = ein.broadcast %x to %shape : (tensor<f32>, tensor<1xi64>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// PyTorch's exporter reorders a padding in this way.
// CHECK-LABEL: func @through_a_matrix
// CHECK-SAME: -> tensor<4x2x?x3xf32>
func.func @through_a_matrix(%x: tensor<f32>, %like: tensor<?xf32>) -> tensor<*xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %like, %c0 : tensor<?xf32>
  %last = arith.index_cast %n : index to i64
  %tail = tensor.from_elements %last : tensor<1xi64>
  %head = arith.constant dense<[2, 3, 4]> : tensor<3xi64>
  %all = tensor.concat dim(0) %head, %tail : (tensor<3xi64>, tensor<1xi64>) -> tensor<4xi64>
  %pairs = ein.reshape %all to [-1, 2] : (tensor<4xi64>) -> tensor<2x2xi64>
  %reversed = tensor.extract_slice %pairs[1, 0] [2, 2] [-1, 1] : tensor<2x2xi64> to tensor<2x2xi64>
  %sides = ein.transpose %reversed axes [1, 0] : (tensor<2x2xi64>) -> tensor<2x2xi64>
  %shape = ein.reshape %sides to [-1] : (tensor<2x2xi64>) -> tensor<4xi64>
  %y = ein.broadcast %x to %shape : (tensor<f32>, tensor<4xi64>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// CHECK-LABEL: func @not_data_or_an_infinity
// CHECK-NOT: tensor.from_elements
// CHECK: return {{.*}} : tensor<?x?xf32>, tensor<?xf32>
func.func @not_data_or_an_infinity(%x: tensor<f32>, %data: tensor<2xi64>) -> (tensor<*xf32>, tensor<*xf32>) {
  %row = ein.reshape %data to [1, 2] : (tensor<2xi64>) -> tensor<1x2xi64>
  %shape = ein.reshape %row to [2] : (tensor<1x2xi64>) -> tensor<2xi64>
  %y = ein.broadcast %x to %shape : (tensor<f32>, tensor<2xi64>) -> tensor<*xf32>
  %infinite = arith.constant dense<0x7F800000> : tensor<1xf32>
  %size = arith.fptosi %infinite : tensor<1xf32> to tensor<1xi64>
  %z = ein.broadcast %x to %size : (tensor<f32>, tensor<1xi64>) -> tensor<*xf32>
  return %y, %z : tensor<*xf32>, tensor<*xf32>
}
