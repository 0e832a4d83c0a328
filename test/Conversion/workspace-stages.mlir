// RUN: my-opt %s --ein-plan-workspace | FileCheck %s

// Each buffer joins the first workspace that knows its size, but none that
// follows the declaration joins one before it.
// CHECK-LABEL: func @stages
// CHECK-NOT: memref.alloc
// CHECK: %[[FIRST:.*]] = einrt.workspace extra
// CHECK: memref.view %[[FIRST]]{{.*}} to memref<4xindex>
// CHECK: memref.load
// CHECK: memref.view %[[FIRST]]{{.*}} to memref<5xindex>
// CHECK: %[[SECOND:.*]] = einrt.workspace extra
// CHECK: memref.view %[[SECOND]]{{.*}} to memref<?xindex>
// CHECK: einrt.declare_results
// CHECK-NEXT: %[[MAIN:.*]] = einrt.workspace %
// CHECK: %[[LAST:.*]] = einrt.workspace extra
// CHECK: memref.view %[[LAST]]{{.*}} to memref<?xf32>
// CHECK: memref.view %[[MAIN]]{{.*}} to memref<6xf32>
// CHECK-NOT: memref.alloc
func.func @stages(%i: index) {
  %a = memref.alloc() : memref<4xindex>
  %n = memref.load %a[%i] : memref<4xindex>
  %b = memref.alloc() : memref<5xindex>
  %c = memref.alloc(%n) : memref<?xindex>
  %m = memref.load %c[%i] : memref<?xindex>
  einrt.declare_results [%m]
  %k = memref.load %b[%i] : memref<5xindex>
  %d = memref.alloc(%k) : memref<?xf32>
  %e = memref.alloc() : memref<6xf32>
  return
}

// Only an entry point has a workspace.
// CHECK-LABEL: func @other
// CHECK-NOT: einrt.workspace
// CHECK: memref.alloc
func.func @other() {
  %a = memref.alloc() : memref<4xf32>
  return
}
