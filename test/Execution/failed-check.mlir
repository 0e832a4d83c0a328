// RUN: my-opt %s --ein-to-llvm=forbid-copies -o %t.mlir
// RUN: not %{run} %t.mlir > %t.out 2> %t.err
// RUN: FileCheck %s --check-prefix=OUT --match-full-lines < %t.out
// RUN: FileCheck %s < %t.err
// RUN: not %{run} %t.mlir -e too_large 2>&1 | FileCheck %s --check-prefix=MEMORY

func.func private @unused_reshape(%x: tensor<?xf32>, %n: index) attributes {no_inline} {
  vector.print %n : index
  // CHECK: failed-check.mlir:[[@LINE+1]]:8: error: cannot reshape [6] to [4, -1]: 6 elements do not divide by 4
  %y = ein.reshape %x to [%n, -1] : (tensor<?xf32>) -> tensor<?x?xf32>
  return
}

// OUT: 3
// OUT-NEXT: 4
// OUT-NOT: {{.+}}
func.func @main() {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %data = arith.constant dense<1.0> : tensor<6xf32>
  %x = tensor.cast %data : tensor<6xf32> to tensor<?xf32>
  call @unused_reshape(%x, %c3) : (tensor<?xf32>, index) -> ()
  call @unused_reshape(%x, %c4) : (tensor<?xf32>, index) -> ()
  call @unused_reshape(%x, %c3) : (tensor<?xf32>, index) -> ()
  return
}

func.func private @printMemrefF32(tensor<*xf32>)

func.func @too_large() {
  %x = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  // MEMORY: failed-check.mlir:[[@LINE+1]]:8: error: cannot allocate {{[0-9]+}} bytes
  %y = ein.broadcast %x to [100000000000000000, 2] : (tensor<2xf32>) -> tensor<*xf32>
  call @printMemrefF32(%y) : (tensor<*xf32>) -> ()
  return
}
