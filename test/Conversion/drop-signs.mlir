// RUN: my-opt %s --ein-drop-signs --split-input-file | FileCheck %s --implicit-check-not=xui

// CHECK-LABEL: @widen(%arg0: tensor<4xi8> {einc.unsigned}, %arg1: i32)
// CHECK-SAME: -> (tensor<4xi64> {einc.unsigned})
// CHECK-NEXT: %[[WIDE:.*]] = arith.extui %arg0
// CHECK-NEXT: return %[[WIDE]]
func.func @widen(%x: tensor<4xui8>, %signed: si32) -> tensor<4xui64> {
  %bits = tensor.bitcast %x : tensor<4xui8> to tensor<4xi8>
  %wide = arith.extui %bits : tensor<4xi8> to tensor<4xi64>
  %y = builtin.unrealized_conversion_cast %wide : tensor<4xi64> to tensor<4xui64>
  return %y : tensor<4xui64>
}

// A cast that changes more than the sign stays.
// CHECK-LABEL: @to_float
// CHECK: tensor.bitcast %arg0 : tensor<4xi32> to tensor<4xf32>
func.func @to_float(%x: tensor<4xui32>) -> tensor<4xf32> {
  %y = tensor.bitcast %x : tensor<4xui32> to tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @constant
// CHECK: dense<[1, -56]> : tensor<2xi8>
func.func @constant() -> tensor<2xui8> {
  %y = "tosa.const"() {values = dense<[1, 200]> : tensor<2xui8>} : () -> tensor<2xui8>
  return %y : tensor<2xui8>
}

// -----

// CHECK-LABEL: @signless
// CHECK-NOT: einc.unsigned
func.func @signless(%x: tensor<4xi8>) -> tensor<4xi8> {
  return %x : tensor<4xi8>
}
