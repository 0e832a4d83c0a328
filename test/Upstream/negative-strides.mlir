// RUN: my-opt %s --ein-lower-to-llvm | FileCheck %s --implicit-check-not nuw
// RUN: my-opt %s --finalize-memref-to-llvm | FileCheck %s --check-prefix=UPSTREAM

// UPSTREAM: nuw

// CHECK: llvm.mul {{.*}} overflow<nsw>
// CHECK: llvm.getelementptr inbounds %
func.func @load(%x: memref<8xf32, strided<[-1], offset: 7>>, %i: index) -> f32 {
  %0 = memref.load %x[%i] : memref<8xf32, strided<[-1], offset: 7>>
  return %0 : f32
}
