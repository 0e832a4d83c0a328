// The portable dot product of `bf16` adds both halves of each word.

// RUN: my-opt %s --ein-plans-to-llvm | %{run} | FileCheck %s
// RUN: sed 's/dot_bf16/vdpbf16ps/' %s > %t.mlir
// RUN: not my-opt %t.mlir --ein-emit-kernels=cpu=haswell 2>&1 | FileCheck %s --check-prefix=LACKS
// REQUIRES: target-x86

// CHECK: [11, -17, inf, 0.5]
// LACKS: names the update "vdpbf16ps", which needs avx512bf16, but the CPU haswell lacks that; "dot_bf16" computes the same there

einrt.kernel @dots(%a: memref<*xbf16>, %b: memref<*xbf16>, %y: memref<*xf32>) {
  einrt.nest () -> (4, 1) {
    %0 = einrt.read %a at (d0, d1) -> (d0) : f32 of bf16
    %1 = einrt.read %b at (d0, d1) -> (d0) : f32 of bf16
    %2 = einrt.sum "add" identity(0.0 : f32) over [1] of %0, %1 by "dot_bf16" : f32
    einrt.write %2 to %y at (d0, d1) -> (d0) : f32
  }
} plan #einrt.plan<product {tile = {lanes = {loop = 0, step = 4}}}>

memref.global "private" constant @a : memref<8xbf16> = dense<[1.0, 2.0, -1.0, 3.0, 0x7F80, 0.0, 0.0, 0.25]>
memref.global "private" constant @b : memref<8xbf16> = dense<[3.0, 4.0, 2.0, -5.0, 1.0, 0.0, 7.0, 2.0]>
func.func private @printMemrefF32(memref<*xf32>)

func.func @main() {
  %a = memref.get_global @a : memref<8xbf16>
  %b = memref.get_global @b : memref<8xbf16>
  %y = memref.alloc() : memref<4xf32>
  einrt.call @dots(%a, %b, %y) : memref<8xbf16>, memref<8xbf16>, memref<4xf32>
  %printed = memref.cast %y : memref<4xf32> to memref<*xf32>
  call @printMemrefF32(%printed) : (memref<*xf32>) -> ()
  return
}
