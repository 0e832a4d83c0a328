// RUN: my-opt %s --ein-to-buffers --ein-form-kernels=cpu=x86-64-v3 --split-input-file | FileCheck %s

// The sum writes into the padded buffer. One kernel then fills the top and the
// bottom, and one both sides.
// CHECK-LABEL: func @producer_writes_in_place
// CHECK: memref.alloc() {{.*}} memref<10x34xf32>
// CHECK-NOT: memref.alloc
// CHECK-COUNT-3: einrt.call
// CHECK-NOT: einrt.call
// CHECK: arith.addf
// CHECK-NEXT: einrt.write {{.*}} -> (d0 + d1 * 34 + 35)
func.func @producer_writes_in_place(%x: tensor<8x32xf32>, %v: f32) -> tensor<10x34xf32> {
  %sum = arith.addf %x, %x : tensor<8x32xf32>
  %empty = tensor.empty() : tensor<10x34xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<10x34xf32>) -> tensor<10x34xf32>
  %y = tensor.insert_slice %sum into %filled[1, 1] [8, 32] [1, 1] : tensor<8x32xf32> into tensor<10x34xf32>
  return %y : tensor<10x34xf32>
}

// -----

// CHECK-LABEL: func @result_with_another_reader_is_copied
// CHECK: arith.addf
// CHECK: einrt.nest
// CHECK-NEXT: %[[READ:.*]] = einrt.read
// CHECK-NEXT: einrt.write %[[READ]] {{.*}} + 35)
func.func @result_with_another_reader_is_copied(%x: tensor<8x32xf32>, %v: f32) -> (tensor<10x34xf32>, tensor<8x32xf32>) {
  %sum = arith.addf %x, %x : tensor<8x32xf32>
  %empty = tensor.empty() : tensor<10x34xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<10x34xf32>) -> tensor<10x34xf32>
  %y = tensor.insert_slice %sum into %filled[1, 1] [8, 32] [1, 1] : tensor<8x32xf32> into tensor<10x34xf32>
  return %y, %sum : tensor<10x34xf32>, tensor<8x32xf32>
}

// -----

// A copy with gaps leaves more than margins to fill.
// CHECK-LABEL: func @gaps_keep_the_whole_fill
// CHECK-COUNT-2: einrt.call
// CHECK: einrt.nest () -> (340)
func.func @gaps_keep_the_whole_fill(%x: tensor<8x16xf32>, %v: f32) -> tensor<10x34xf32> {
  %empty = tensor.empty() : tensor<10x34xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<10x34xf32>) -> tensor<10x34xf32>
  %y = tensor.insert_slice %x into %filled[1, 1] [8, 16] [1, 2] : tensor<8x16xf32> into tensor<10x34xf32>
  return %y : tensor<10x34xf32>
}

// -----

// The product's 49 rows are one loop. As 7 times 7 they would leave many
// partial tiles, so they are copied.
// CHECK-LABEL: func @short_rows_of_a_product_are_copied
// CHECK: einrt.sum
// CHECK: einrt.nest
// CHECK-NEXT: %[[READ:.*]] = einrt.read
// CHECK-NEXT: einrt.write %[[READ]] {{.*}} + 320)
func.func @short_rows_of_a_product_are_copied(%x: tensor<7x7x64xf32>, %w: tensor<64x32xf32>, %v: f32) -> tensor<9x9x32xf32> {
  %sum = ein.einsum "hwc,co->hwo" %x, %w : (tensor<7x7x64xf32>, tensor<64x32xf32>) -> tensor<7x7x32xf32>
  %empty = tensor.empty() : tensor<9x9x32xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<9x9x32xf32>) -> tensor<9x9x32xf32>
  %y = tensor.insert_slice %sum into %filled[1, 1, 0] [7, 7, 32] [1, 1, 1] : tensor<7x7x32xf32> into tensor<9x9x32xf32>
  return %y : tensor<9x9x32xf32>
}

// -----

// CHECK-LABEL: func @joined_parts_are_copied_once
// CHECK: memref.alloc() {{.*}} memref<10x32xf32>
// CHECK-NOT: memref.alloc
// CHECK-COUNT-3: einrt.call
// CHECK-NOT: einrt.call
// CHECK: return
func.func @joined_parts_are_copied_once(%a: tensor<8x20xf32>, %b: tensor<8x12xf32>, %v: f32) -> tensor<10x32xf32> {
  %joined = tensor.concat dim(1) %a, %b : (tensor<8x20xf32>, tensor<8x12xf32>) -> tensor<8x32xf32>
  %empty = tensor.empty() : tensor<10x32xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<10x32xf32>) -> tensor<10x32xf32>
  %y = tensor.insert_slice %joined into %filled[1, 0] [8, 32] [1, 1] : tensor<8x32xf32> into tensor<10x32xf32>
  return %y : tensor<10x32xf32>
}

// -----

// Quantized images are padded with their zero point.
// CHECK-LABEL: func @bytes
// CHECK-COUNT-3: einrt.call
// CHECK-NOT: einrt.call
// CHECK: arith.fptosi
// CHECK-NEXT: einrt.write {{.*}} + 35) : i8
func.func @bytes(%x: tensor<8x32xf32>, %zero: i8) -> tensor<10x34xi8> {
  %bytes = arith.fptosi %x : tensor<8x32xf32> to tensor<8x32xi8>
  %empty = tensor.empty() : tensor<10x34xi8>
  %filled = linalg.fill ins(%zero : i8) outs(%empty : tensor<10x34xi8>) -> tensor<10x34xi8>
  %y = tensor.insert_slice %bytes into %filled[1, 1] [8, 32] [1, 1] : tensor<8x32xi8> into tensor<10x34xi8>
  return %y : tensor<10x34xi8>
}
