// RUN: my-opt %s --ein-decompose --verify-diagnostics
// RUN: not sh -c 'my-opt "$0" --expand-strided-metadata || exit 1' %s

func.func @ambiguous(%x: memref<?x?x?xf32>, %n: index) -> index {
  %c1 = arith.constant 1 : index
  // expected-error @below {{cannot be lowered to native code}}
  %y = memref.subview %x[0, 0, 0] [1, %n, 1] [1, 1, 1] : memref<?x?x?xf32> to memref<1x?xf32, strided<[?, ?]>>
  %row = memref.subview %x[0, 0, 0] [1, 1, %n] [1, 1, 1] : memref<?x?x?xf32> to memref<?xf32, strided<[1]>>
  return %c1 : index
}

func.func @two_dynamic_parts(%x: memref<?xf32>, %m: index, %n: index) -> memref<?x?xf32> {
  %pairs = memref.expand_shape %x [[0, 1]] output_shape [%m, 2] : memref<?xf32> into memref<?x2xf32>
  // expected-error @below {{cannot be lowered to native code}}
  %y = memref.expand_shape %x [[0, 1]] output_shape [%m, %n] : memref<?xf32> into memref<?x?xf32>
  return %y : memref<?x?xf32>
}
