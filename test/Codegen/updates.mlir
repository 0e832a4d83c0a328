// A sum computes the same whichever way it says that its factors are words of bytes.
// REQUIRES: x86_64, target-aarch64
// DEFINE: %{terms} =
// DEFINE: %{program} = sed 's/^\(.*of %%0, %%1\) :/\1 %{terms} :/' %s
// DEFINE: %{execute} = %{program} | my-opt --emit-bytecode | my-opt --ein-plans-to-llvm | %{run}

// REDEFINE: %{terms} = by "dot_u8_i8"
// RUN: %{execute} | FileCheck %s --check-prefix=UNSIGNED-SIGNED
// REDEFINE: %{terms} = {signed_bytes = array<i1: false, true>}
// RUN: %{execute} | FileCheck %s --check-prefix=UNSIGNED-SIGNED
// UNSIGNED-SIGNED: [-505, -505, -505, -505]

// REDEFINE: %{terms} = by "dot_u8_i8" swapped
// RUN: %{execute} | FileCheck %s --check-prefix=SIGNED-UNSIGNED
// REDEFINE: %{terms} = {signed_bytes = array<i1: true, false>}
// RUN: %{execute} | FileCheck %s --check-prefix=SIGNED-UNSIGNED
// SIGNED-UNSIGNED: [-249, -249, -249, -249]

// A named update is obeyed, even if the CPU has a faster one.
// REDEFINE: %{terms} = by "dot_u8_i8"
// RUN: %{program} | my-opt --ein-emit-kernels=cpu=znver4 | not grep call_intrinsic

// Either of two features provides this one.
// REDEFINE: %{terms} = by "vpdpbusd"
// RUN: %{program} | my-opt --ein-emit-kernels=cpu=znver4 | FileCheck %s --check-prefix=VNNI
// RUN: %{program} | my-opt --ein-emit-kernels=cpu=alderlake | FileCheck %s --check-prefix=VNNI
// VNNI: "llvm.x86.avx512.vpdpbusd.128"
// RUN: %{program} | not my-opt --ein-emit-kernels=cpu=haswell 2>&1 | FileCheck %s --check-prefix=LACKS -DCPU=haswell -DOTHER=dot_u8_i8
// RUN: %{program} | not my-opt --ein-emit-kernels=cpu=neoverse-v1 2>&1 | FileCheck %s --check-prefix=LACKS -DCPU=neoverse-v1 -DOTHER=usdot

einrt.kernel @dots(%a: memref<*xi32>, %b: memref<*xi32>, %y: memref<*xi32>) {
  einrt.nest () -> (4, 1) {
    %0 = einrt.read %a at (d0, d1) -> (d0) : i32
    %1 = einrt.read %b at (d0, d1) -> (d0) : i32
    // LACKS: :[[@LINE+1]]:10: error: 'einrt.sum' op names the update "vpdpbusd", which needs avx512vnni or avxvnni, but the CPU [[CPU]] lacks that; "[[OTHER]]" computes the same there
    %2 = einrt.sum "add" identity(0 : i32) over [1] of %0, %1 : i32
    einrt.write %2 to %y at (d0, d1) -> (d0) : i32
  }
} plan #einrt.plan<product {tile = {lanes = {loop = 0, step = 4}}}>

// The low bytes are 255 or -1, and 254 or -2. The next ones are 1 and 5.
memref.global "private" constant @a : memref<4xi32> = dense<0x01FF>
memref.global "private" constant @b : memref<4xi32> = dense<0x05FE>
func.func private @printMemrefI32(memref<*xi32>)

func.func @main() {
  %a = memref.get_global @a : memref<4xi32>
  %b = memref.get_global @b : memref<4xi32>
  %y = memref.alloc() : memref<4xi32>
  einrt.call @dots(%a, %b, %y) : memref<4xi32>, memref<4xi32>, memref<4xi32>
  %printed = memref.cast %y : memref<4xi32> to memref<*xi32>
  call @printMemrefI32(%printed) : (memref<*xi32>) -> ()
  return
}
