// RUN: einc run %s | FileCheck %s
// RUN: my-opt %s --arith-emulate-unsupported-floats='source-types=bf16 target-type=f32' | FileCheck %s --check-prefix=UPSTREAM

// UPSTREAM: %[[WIDE:.*]] = arith.sitofp {{.*}} to tensor<6xf32>
// UPSTREAM: arith.truncf %[[WIDE]]

// 2^24 + 2^16 is midway between two numbers of `bf16`, and 1 more is not.
// CHECK: [16908288, -16908288, 16777216, 0, -2147483648, 2147483648]
// CHECK: [16908288, 4278190080, 16777216, 0, 2147483648, 2147483648]
func.func @main() -> (tensor<6xi64>, tensor<6xi64>) {
  %x = arith.constant dense<[16842753, -16842753, 16842752, 0, -2147483648, 2147483647]> : tensor<6xi32>
  // Copying through a buffer keeps the conversions from folding.
  %buffer = memref.alloc() : memref<6xi32>
  bufferization.materialize_in_destination %x in writable %buffer : (tensor<6xi32>, memref<6xi32>) -> ()
  %y = bufferization.to_tensor %buffer restrict : memref<6xi32> to tensor<6xi32>
  %signed = arith.sitofp %y : tensor<6xi32> to tensor<6xbf16>
  %unsigned = arith.uitofp %y : tensor<6xi32> to tensor<6xbf16>
  %a = arith.fptosi %signed : tensor<6xbf16> to tensor<6xi64>
  %b = arith.fptosi %unsigned : tensor<6xbf16> to tensor<6xi64>
  return %a, %b : tensor<6xi64>, tensor<6xi64>
}
