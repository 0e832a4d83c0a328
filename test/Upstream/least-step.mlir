// RUN: einc run %s | FileCheck %s
// RUN: einc run %s --no-optimize | FileCheck %s
// RUN: not sh -c 'my-opt "$0" --canonicalize || exit 1' %s

// CHECK: [6]
func.func @main() -> tensor<1xi32> {
  %x = arith.constant dense<[5, 6, 7]> : tensor<3xi32>
  %least = arith.constant -9223372036854775808 : index
  %y = tensor.extract_slice %x[1] [1] [%least] : tensor<3xi32> to tensor<1xi32>
  return %y : tensor<1xi32>
}
