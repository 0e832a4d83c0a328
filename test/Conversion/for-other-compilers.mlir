// RUN: my-opt %s --convert-ein-to-linalg -o %t.mlir && FileCheck %s < %t.mlir
// RUN: my-opt %s --ein-optimize --convert-ein-to-linalg | FileCheck %s
// RUN: my-opt %s --convert-ein-to-linalg=numbers=false | FileCheck %s --check-prefix=PLAIN --implicit-check-not=llvm
// PLAIN: cf.assert {{.*}}?

// Under stock tools, a failed check prints its numbers. Our own passes read them back.
// DEFINE: %{stock} = mlir-opt --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline \
// DEFINE:   --convert-bufferization-to-memref --convert-linalg-to-loops --memref-expand --expand-strided-metadata \
// DEFINE:   --lower-affine --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts
// RUN: %{stock} %t.mlir | not --crash %{run} 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: my-opt %t.mlir --ein-to-llvm | not %{run} 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: my-opt %t.mlir --ein-insert-checks | FileCheck %s --check-prefix=RAISED --implicit-check-not=llvm --implicit-check-not=@report
// FAILS: for-other-compilers.mlir{{.*}}: error: label 'k' has extent 5 in operand 1, but 3 in an earlier one
// RAISED: einrt.assert {{.*}}](%

// The ops bufferize as they are, with their checks.
// RUN: my-opt %s --convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries | FileCheck %s --check-prefix=BUFFERS --implicit-check-not=tensor
// BUFFERS: cf.assert
// BUFFERS: linalg.generic {{.*}} ins(%arg0, %arg1 : memref

!D = tensor<?x?xf32>

// A product reads its arguments, and has the einsum's attribute. Only a stretching extent takes copies.
// CHECK-LABEL: func.func @product
// CHECK: call @report
// CHECK-NEXT: cf.assert
// CHECK-NOT: {{cf.assert|linalg.}}
// CHECK: scf.if
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 {{.*}} attrs = {schedule.name = "hot"}
// CHECK: } else {
// CHECK: tensor.extract %arg0
func.func @product(%a: !D, %b: !D) -> !D attributes {no_inline} {
  %y = ein.einsum "ik,kj->ij" %a, %b {schedule.name = "hot"} : (!D, !D) -> !D
  return %y : !D
}

// A check for overflow stands once, although no rule can read its condition.
// CHECK-LABEL: func.func @overflows
// CHECK: cf.assert {{.*}} over the limit of int64
// CHECK-NOT: cf.assert
// CHECK: linalg.generic {{.*}} attrs = {mark}
func.func @overflows(%a: tensor<?x1xf32>, %b: tensor<?xf32>) -> !D {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %a, %c0 : tensor<?x1xf32>
  %n = tensor.dim %b, %c0 : tensor<?xf32>
  %y = ein.broadcast %a to [%m, %n] {mark} : (tensor<?x1xf32>) -> !D
  return %y : !D
}

// Each step of an einsum with many operands has its attributes.
// CHECK-LABEL: func.func @steps
// CHECK-COUNT-2: linalg.generic {{.*}} attrs = {mark}
func.func @steps(%a: tensor<9x9xf32>, %v: tensor<9xf32>) -> tensor<9xf32> {
  %y = ein.einsum "ij,jk,k" %a, %a, %v {mark} : (tensor<9x9xf32>, tensor<9x9xf32>, tensor<9xf32>) -> tensor<9xf32>
  return %y : tensor<9xf32>
}

// A slice and a reshape go ahead of a transpose and a broadcast, which their reader takes in.
// CHECK-LABEL: func.func @views
// CHECK-NOT: linalg.
// CHECK: tensor.extract_slice %arg0[0, 2] [6, 3] [1, 1]
// CHECK-NOT: linalg.
// CHECK: %[[SPLIT:.*]] = tensor.expand_shape
// CHECK-NOT: linalg.
// CHECK: linalg.generic {{.*}} ins(%[[SPLIT]] : tensor<2x3x3xf32>)
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @views(%x: tensor<6x8xf32>) -> tensor<5x3x2x3xf32> {
  %t = ein.transpose %x axes [1, 0] : (tensor<6x8xf32>) -> tensor<8x6xf32>
  %b = ein.broadcast %t to [5, 8, 6] : (tensor<8x6xf32>) -> tensor<5x8x6xf32>
  %s = tensor.extract_slice %b[0, 2, 0] [5, 3, 6] [1, 1, 1] : tensor<5x8x6xf32> to tensor<5x3x6xf32>
  %r = ein.reshape %s to [5, 3, 2, 3] : (tensor<5x3x6xf32>) -> tensor<5x3x2x3xf32>
  %y = math.exp %r : tensor<5x3x2x3xf32>
  return %y : tensor<5x3x2x3xf32>
}

// A function that only resembles a report stays.
// RAISED: call @unlike
func.func private @unlike(%ok: i1) attributes {message_pieces = [1], no_inline} {
  cf.assert %ok, "wrong"
  return
}
func.func @calls_unlike(%ok: i1) {
  call @unlike(%ok) : (i1) -> ()
  return
}

// So does one that takes a number which is no index.
// RAISED: call @takes_a_float
func.func private @takes_a_float(%ok: i1, %x: f32) attributes {message_pieces = ["a", "b"], no_inline} {
  cf.assert %ok, "wrong"
  vector.print %x : f32
  return
}
func.func @passes_a_float(%ok: i1, %x: f32) {
  call @takes_a_float(%ok, %x) : (i1, f32) -> ()
  return
}

func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})

func.func @main() {
  %a = arith.constant dense<1.0> : tensor<2x3xf32>
  %b = arith.constant dense<1.0> : tensor<5x2xf32>
  %lhs = tensor.cast %a : tensor<2x3xf32> to !D
  %rhs = tensor.cast %b : tensor<5x2xf32> to !D
  %y = call @product(%lhs, %rhs) : (!D, !D) -> !D
  %any = tensor.cast %y : !D to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  return
}
