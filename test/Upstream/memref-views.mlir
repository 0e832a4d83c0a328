// RUN: my-opt %s --split-input-file --ein-decompose --verify-diagnostics
// RUN: sed '/^.. -----/,$d' %s | not sh -c 'my-opt --expand-strided-metadata || exit 1'
// RUN: sed '1,/^.. -----/d' %s | not sh -c 'my-opt --expand-strided-metadata || exit 1'

!any = memref<?x?x?xf32, strided<[?, ?, ?], offset: ?>>
!row = memref<1x?xf32, strided<[?, ?], offset: ?>>
func.func @ambiguous(%x: !any, %static: memref<4x1x8xf32>, %n: index) -> !row {
  // expected-error @below {{does not say which unit axis it drops}}
  %y = memref.subview %x[0, 0, 0] [1, %n, 1] [1, 1, 1] : !any to !row
  %drops_all = memref.subview %x[0, 0, 0] [1, 1, %n] [1, 1, 1] : !any to memref<?xf32, strided<[?], offset: ?>>
  %told_by_strides = memref.subview %static[0, 0, 0] [1, 1, 8] [1, 1, 1] : memref<4x1x8xf32> to memref<1x8xf32, strided<[8, 1]>>
  return %y : !row
}

// -----

func.func @two_dynamic_parts(%x: memref<?xf32>, %m: index, %n: index) -> memref<?x?xf32> {
  %pairs = memref.expand_shape %x [[0, 1]] output_shape [%m, 2] : memref<?xf32> into memref<?x2xf32>
  // expected-error @below {{cannot be lowered with two dynamic parts of one axis}}
  %y = memref.expand_shape %x [[0, 1]] output_shape [%m, %n] : memref<?xf32> into memref<?x?xf32>
  return %y : memref<?x?xf32>
}
