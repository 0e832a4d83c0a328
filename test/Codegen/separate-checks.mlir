// RUN: my-opt %s --ein-separate-checks --cse --split-input-file | FileCheck %s

// Each row is checked once, but not if there are no columns.
// CHECK-LABEL: func @rows
// CHECK: scf.for %[[I:.*]] = %c0 to %c8
// CHECK: %[[ONCE:.*]] = arith.minsi
// CHECK: scf.for %{{.*}} = %c0 to %[[ONCE]]
// CHECK: tensor.extract %arg1[%[[I]]]
// CHECK: einrt.assert
// CHECK: linalg.generic
// CHECK-NOT: {{einrt.assert|tensor.dim}}
// CHECK: linalg.yield
func.func @rows(%table: tensor<?x?xf32>, %ids: tensor<8xindex>, %init: tensor<8x?xf32>)
    -> tensor<8x?xf32> {
  %c0 = arith.constant 0 : index
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<8xindex>) outs(%init : tensor<8x?xf32>) {
  ^bb0(%id: index, %old: f32):
    %rows = tensor.dim %table, %c0 : tensor<?x?xf32>
    %row = arith.subi %rows, %id : index
    %fits = arith.cmpi ult, %row, %rows : index
    einrt.assert %fits, ["no row ", ""](%row)
    %j = linalg.index 1 : index
    %x = tensor.extract %table[%row, %j] : tensor<?x?xf32>
    linalg.yield %x : f32
  } -> tensor<8x?xf32>
  return %y : tensor<8x?xf32>
}

// -----

// CHECK-LABEL: func @elements
// CHECK: linalg.generic {{.*}} ["reduction"]
// CHECK: arith.andi
// CHECK: scf.if
// CHECK: scf.for
// CHECK: einrt.assert
// CHECK: linalg.generic {{.*}} ["parallel"]
// CHECK-NOT: einrt.assert
#id = affine_map<(i) -> (i)>
func.func @elements(%table: tensor<5xf32>, %ids: tensor<8xindex>, %init: tensor<8xf32>)
    -> tensor<8xf32> {
  %c5 = arith.constant 5 : index
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%ids : tensor<8xindex>) outs(%init : tensor<8xf32>) {
  ^bb0(%id: index, %old: f32):
    %fits = arith.cmpi ult, %id, %c5 : index
    einrt.assert %fits, ["no element ", ""](%id)
    %x = tensor.extract %table[%id] : tensor<5xf32>
    linalg.yield %x : f32
  } -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: func @check_of_an_accumulator
// CHECK-NEXT: arith.constant
// CHECK-NEXT: linalg.generic
// CHECK: einrt.assert
func.func @check_of_an_accumulator(%x: tensor<8xindex>, %init: tensor<index>) -> tensor<index> {
  %c5 = arith.constant 5 : index
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                       iterator_types = ["reduction"]}
      ins(%x : tensor<8xindex>) outs(%init : tensor<index>) {
  ^bb0(%term: index, %sum: index):
    %fits = arith.cmpi ult, %sum, %c5 : index
    einrt.assert %fits, ["too much: ", ""](%sum)
    %next = arith.addi %sum, %term : index
    linalg.yield %next : index
  } -> tensor<index>
  return %y : tensor<index>
}

// -----

// The second nest changes what it checks, so its check stays.
// CHECK-LABEL: func @loops
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: einrt.assert {{.*}}first
// CHECK-COUNT-2: scf.for
// CHECK-NOT: einrt.assert
// CHECK: memref.store
// CHECK-COUNT-2: scf.for
// CHECK: einrt.assert {{.*}}second
// CHECK-NEXT: memref.store
func.func @loops(%ids: memref<8x8xindex>) -> memref<8x8xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %y = memref.alloc() : memref<8x8xindex>
  scf.for %k = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %row = memref.load %ids[%k, %c0] : memref<8x8xindex>
      %fits = arith.cmpi ult, %row, %c8 : index
      einrt.assert %fits, ["first"]
      memref.store %k, %y[%row, %j] : memref<8x8xindex>
    }
  }
  scf.for %k = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      %row = memref.load %y[%k, %c0] : memref<8x8xindex>
      %fits = arith.cmpi ult, %row, %c8 : index
      einrt.assert %fits, ["second"]
      memref.store %k, %y[%row, %j] : memref<8x8xindex>
    }
  }
  return %y : memref<8x8xindex>
}
