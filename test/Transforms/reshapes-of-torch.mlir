// Front ends hide a product of extents behind a select, for ONNX's rule that 0 copies an extent.
// The two checks of element counts together prove %patches = %rows * %columns, so the product
// reads the image in place.
// RUN: my-opt %s --ein-optimize | FileCheck %s --implicit-check-not=ein.contiguous
// CHECK: ein.einsum

// Without a hint, it is planned for one image of 224 by 224.
// RUN: einc explain %s 2>&1 | FileCheck %s --check-prefix=GUESS
// GUESS: cost 7.23 MFLOP

func.func @main(%x: tensor<?x3x?x?xf32>, %w: tensor<48x24xf32>) -> tensor<?x?x24xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %batch = tensor.dim %x, %c0 : tensor<?x3x?x?xf32>
  %any = arith.cmpi sgt, %batch, %c0 : index
  cf.assert %any, "the batch is empty"
  %height = tensor.dim %x, %c2 : tensor<?x3x?x?xf32>
  %width = tensor.dim %x, %c3 : tensor<?x3x?x?xf32>
  %quarter = arith.divsi %height, %c4 : index
  %columns = arith.divsi %width, %c4 : index
  %copies = arith.cmpi eq, %quarter, %c0 : index
  %rows = arith.select %copies, %height, %quarter : index
  %cut = ein.reshape %x to [%batch, 3, %rows, 4, %columns, 4] : (tensor<?x3x?x?xf32>) -> tensor<?x3x?x4x?x4xf32>
  %turned = ein.transpose %cut axes [0, 2, 4, 3, 5, 1] : (tensor<?x3x?x4x?x4xf32>) -> tensor<?x?x?x4x4x3xf32>
  %product = arith.muli %quarter, %columns : index
  %patches = arith.select %copies, %rows, %product : index
  %flat = ein.reshape %turned to [%batch, %patches, 48] : (tensor<?x?x?x4x4x3xf32>) -> tensor<?x?x48xf32>
  %y = ein.einsum "bpk,kn->bpn" %flat, %w : (tensor<?x?x48xf32>, tensor<48x24xf32>) -> tensor<?x?x24xf32>
  return %y : tensor<?x?x24xf32>
}
