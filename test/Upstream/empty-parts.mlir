// RUN: my-opt %s --ein-bufferize | FileCheck %s
// RUN: my-opt %s --convert-ein-to-linalg --one-shot-bufferize -o /dev/null
// RUN: my-opt %s --ein-to-llvm -o /dev/null
// RUN: not my-opt %s --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=UPSTREAM

// UPSTREAM: is out-of-bounds

// Only the first operand of the first function has elements to copy.
// CHECK: linalg.copy ins(%arg0
// CHECK-NOT: linalg.copy
func.func @last_is_empty(%a: tensor<2xf32>, %b: tensor<0xf32>) -> tensor<2xf32> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<0xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

func.func @all_are_empty(%a: tensor<0x2xf32>) -> tensor<0x4xf32> {
  %0 = tensor.concat dim(1) %a, %a : (tensor<0x2xf32>, tensor<0x2xf32>) -> tensor<0x4xf32>
  return %0 : tensor<0x4xf32>
}

func.func @stays_empty(%a: tensor<0x2xf32>, %x: f32) -> tensor<0x4xf32> {
  %0 = tensor.pad %a low[0,1] high[0,1] { ^bb0(%i: index, %j: index): tensor.yield %x: f32} : tensor<0x2xf32> to tensor<0x4xf32>
  return %0 : tensor<0x4xf32>
}

func.func @only_padding(%a: tensor<0xf32>, %x: f32) -> tensor<1xf32> {
  %0 = tensor.pad %a low[1] high[0] { ^bb0(%i: index): tensor.yield %x: f32} : tensor<0xf32> to tensor<1xf32>
  return %0 : tensor<1xf32>
}

func.func @dynamic(%a: tensor<?x0xf32>) -> tensor<?x0xf32> {
  %0 = tensor.concat dim(0) %a, %a : (tensor<?x0xf32>, tensor<?x0xf32>) -> tensor<?x0xf32>
  return %0 : tensor<?x0xf32>
}

// These parts are empty only because they start at the end of their result.
// CHECK-LABEL: func @filled_by_the_first
func.func @filled_by_the_first(%a: tensor<2xf32>, %b: tensor<?xf32>) -> tensor<2xf32> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<?xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

func.func @filled_by_casts(%a: tensor<2xf32>, %b: tensor<?xf32>) -> tensor<4xf32> {
  %0 = tensor.cast %a : tensor<2xf32> to tensor<?xf32>
  %1 = tensor.concat dim(0) %0, %0, %b : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

func.func @filled_by_padding(%a: tensor<?xf32>, %x: f32) -> tensor<1xf32> {
  %0 = tensor.pad %a low[1] high[0] { ^bb0(%i: index): tensor.yield %x: f32} : tensor<?xf32> to tensor<1xf32>
  return %0 : tensor<1xf32>
}

func.func @padded_parts(%a: tensor<2xf32>, %b: tensor<?xf32>, %x: f32) -> tensor<3xf32> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<?xf32>) -> tensor<2xf32>
  %1 = tensor.pad %0 low[1] high[0] { ^bb0(%i: index): tensor.yield %x: f32} : tensor<2xf32> to tensor<3xf32>
  return %1 : tensor<3xf32>
}
