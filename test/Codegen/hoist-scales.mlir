// RUN: my-opt %s --ein-hoist-scales | FileCheck %s
// RUN: my-opt %s --ein-hoist-scales --ein-plan-kernels --ein-emit-kernels \
// RUN:   | FileCheck %s --check-prefix=REPEATS
// DEFINE: %{stays} = my-opt --ein-hoist-scales | FileCheck %s --check-prefix=STAYS

// The scales stay with the weights of many rows, of short blocks, and of an argument, and if they
// change with every weight.
// RUN: sed 's/(2, 16, 4, 32)/(20, 16, 4, 32)/' %s | %{stays}
// RUN: sed 's/(2, 16, 4, 32)/(2, 16, 4, 4)/' %s | %{stays}
// RUN: sed 's/read constant %w/read %w/' %s | %{stays}
// RUN: sed 's/(d1 + d2 [*] 16)/(d1 + d2 * 16 + d3)/' %s | %{stays}
// STAYS: arith.mulf
// STAYS-NEXT: einrt.sum {{.*}} over [2, 3]

// A tile that is not finite is summed again, from scaled weights.
// REPEATS: arith.cmpf uno
// REPEATS-NEXT: %[[ANY:.*]] = vector.reduction <or>
// REPEATS-NEXT: scf.if %[[ANY]]
// REPEATS: %[[SCALED:.*]] = arith.mulf
// REPEATS: vector.fma %{{.*}}, %[[SCALED]],

// CHECK: %[[WEIGHT:.*]] = arith.sitofp
// CHECK-NEXT: %[[INNER:.*]] = einrt.sum "add" {{.*}} over [3] of %{{.*}}, %[[WEIGHT]] by "fma"
// CHECK-NEXT: %[[SCALE:.*]] = einrt.read constant
// CHECK-NEXT: einrt.sum "add" {{.*}} over [2] of %[[INNER]], %[[SCALE]] by "fma"
einrt.kernel @k(%x: memref<*xf32>, %w: memref<*xi8>, %s: memref<*xf32>, %y: memref<*xf32>) {
  einrt.nest () -> (2, 16, 4, 32) {
    %0 = einrt.read %x at (d0, d1, d2, d3) -> (d0 * 128 + d2 * 32 + d3) : f32
    %1 = einrt.read constant %w at (d0, d1, d2, d3) -> (d1 + d2 * 512 + d3 * 16) : i8
    %2 = arith.sitofp %1 : i8 to f32
    %3 = einrt.read constant %s at (d0, d1, d2, d3) -> (d1 + d2 * 16) : f32
    %4 = arith.mulf %2, %3 : f32
    %5 = einrt.sum "add" identity(0.0 : f32) over [2, 3] of %0, %4 by "fma" : f32
    einrt.write %5 to %y at (d0, d1, d2, d3) -> (d0 * 16 + d1) : f32
  }
}

func.func @main(%x: memref<?xf32>, %w: memref<?xi8>, %s: memref<?xf32>, %y: memref<?xf32>) {
  einrt.call @k(%x, %w, %s, %y) : memref<?xf32>, memref<?xi8>, memref<?xf32>, memref<?xf32>
  return
}
