// RUN: my-opt %s -verify-diagnostics --ein-report-copies -o /dev/null
// RUN: not my-opt %s --ein-report-copies=error 2>&1 | FileCheck %s

func.func @copies(%x: tensor<?x3xf64>, %small: tensor<5xi1>, %any: tensor<*xf32>) -> tensor<?xf64> {
  %0 = ein.transpose %x axes [1, 0] : (tensor<?x3xf64>) -> tensor<3x?xf64>
  // CHECK: report-copies.mlir:[[@LINE+2]]:8: error: copy of 24*%arg0#0 bytes
  // expected-remark @+1 {{copy of 24*%arg0#0 bytes, needed by ein.reshape}}
  %1 = ein.contiguous %0 : tensor<3x?xf64>
  // expected-note @+1 {{needed here}}
  %2 = ein.reshape %1 to [-1] : (tensor<3x?xf64>) -> tensor<?xf64>
  // expected-remark @+1 {{copy of 5 bytes, which no op needs}}
  %3 = ein.contiguous %small : tensor<5xi1>
  // expected-remark @+1 {{copy of unknown size}}
  %4 = ein.contiguous %any : tensor<*xf32>
  return %2 : tensor<?xf64>
}
