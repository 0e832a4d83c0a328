// RUN: my-opt %s --ein-avoid-upstream-faults --ein-fuse-elementwise --ein-bufferize | FileCheck %s
// RUN: einc run %s | FileCheck %s --check-prefix=RESULT
// RUN: einc run %s --no-optimize | FileCheck %s --check-prefix=RESULT
// RUN: my-opt %s --ein-to-llvm -o /dev/null
// RUN: my-opt %s --one-shot-bufferize | FileCheck %s --check-prefix=UPSTREAM

#all = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>

// UPSTREAM-LABEL: func @diagonal
// UPSTREAM-NOT: memref.copy
// UPSTREAM: return
// CHECK-LABEL: func @diagonal
// CHECK: linalg.copy
func.func @diagonal(%x: tensor<2xi32>) -> tensor<2x2xi32> {
  %old = arith.constant dense<[[4, 5], [6, 7]]> : tensor<2x2xi32>
  %y = linalg.generic {indexing_maps = [#all, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%old : tensor<2x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}

// UPSTREAM-LABEL: func @map
// UPSTREAM-NOT: memref.copy
// UPSTREAM: return
// CHECK-LABEL: func @map
// CHECK: linalg.copy
func.func @map(%x: tensor<2xi32>) -> tensor<2xi32> {
  %old = arith.constant dense<[30, 40]> : tensor<2xi32>
  %y = linalg.map ins(%x : tensor<2xi32>) outs(%old : tensor<2xi32>) (%in: i32, %out: i32) {
    %sum = arith.addi %in, %out : i32
    linalg.yield %sum : i32
  }
  return %y : tensor<2xi32>
}

// UPSTREAM-LABEL: func @masked_vector
// UPSTREAM-NOT: memref.copy
// UPSTREAM: return
// CHECK-LABEL: func @masked_vector
// CHECK: linalg.copy
func.func @masked_vector(%x: vector<2xi32>, %mask: vector<2xi1>) -> tensor<2xi32> {
  %old = arith.constant dense<[50, 60]> : tensor<2xi32>
  %c0 = arith.constant 0 : index
  %y = vector.transfer_write %x, %old[%c0], %mask : vector<2xi32>, tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: func @last_or_default
// CHECK: linalg.copy
func.func @last_or_default(%x: tensor<?xi32>) -> tensor<i32> {
  %default = arith.constant dense<99> : tensor<i32>
  %y = linalg.generic {indexing_maps = [#all, #none], iterator_types = ["reduction"]}
      ins(%x : tensor<?xi32>) outs(%default : tensor<i32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<i32>
  return %y : tensor<i32>
}

// CHECK-LABEL: func @named_last_or_default
// CHECK: linalg.copy
func.func @named_last_or_default(%x: tensor<?xi32>) -> tensor<i32> {
  %default = arith.constant dense<98> : tensor<i32>
  %y = linalg.reduce ins(%x : tensor<?xi32>) outs(%default : tensor<i32>) dimensions = [0] (%in: i32, %out: i32) {
    linalg.yield %in : i32
  }
  return %y : tensor<i32>
}

// CHECK-LABEL: func @read_folds_away
// CHECK: linalg.copy
func.func @read_folds_away(%x: tensor<2xi32>) -> tensor<1x2x2xi32> {
  %old = arith.constant dense<[[[4, 8], [9, 7]]]> : tensor<1x2x2xi32>
  %beta = arith.constant 0 : i32
  %y = linalg.generic {indexing_maps = [affine_map<(b, i) -> (i)>, affine_map<(b, i) -> (b, i, i)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<2xi32>) outs(%old : tensor<1x2x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    %scaled = arith.muli %out, %beta : i32
    %sum = arith.addi %in, %scaled : i32
    linalg.yield %sum : i32
  } -> tensor<1x2x2xi32>
  return %y : tensor<1x2x2xi32>
}

// A dynamic extent may be over 1, so the other rows must be kept.
// CHECK-LABEL: func @first_of_unknown_rows
// CHECK: linalg.copy
func.func @first_of_unknown_rows(%x: tensor<2xi32>, %old: tensor<?x2xi32> {bufferization.writable = false}) -> tensor<?x2xi32> {
  %y = linalg.generic {indexing_maps = [#all, affine_map<(i) -> (0, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%old : tensor<?x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<?x2xi32>
  return %y : tensor<?x2xi32>
}

// CHECK-LABEL: func @nested_yield
func.func @nested_yield(%x: tensor<2xi32>, %start: tensor<i32>) {
  %unused = linalg.generic {indexing_maps = [#all, #none], iterator_types = ["reduction"]}
      ins(%x : tensor<2xi32>) outs(%start : tensor<i32>) {
  ^bb0(%in: i32, %total: i32):
    %inner = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel"]} outs(%x : tensor<2xi32>) {
    ^bb0(%out: i32):
      vector.print %in : i32
      linalg.yield %total : i32
    } -> tensor<2xi32>
    linalg.yield %in : i32
  } -> tensor<i32>
  return
}

// CHECK-LABEL: func @writes_all
// CHECK-NOT: linalg.copy
// CHECK: linalg.map
func.func @writes_all(%x: tensor<?xi32>, %row: tensor<1x?xi32>) -> (tensor<1x?xi32>, tensor<?xi32>) {
  %y = linalg.generic {indexing_maps = [#all, affine_map<(i) -> (0, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<?xi32>) outs(%row : tensor<1x?xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<1x?xi32>
  %z = linalg.map { math.absi } ins(%x : tensor<?xi32>) outs(%x : tensor<?xi32>)
  return %y, %z : tensor<1x?xi32>, tensor<?xi32>
}

// RESULT: [1, 5],
// RESULT-NEXT: [6, 2]
// RESULT: [31, 42]
// RESULT: 99
// RESULT: 98
// RESULT: [1, 8],
// RESULT-NEXT: [9, 2]
func.func @main() -> (tensor<2x2xi32>, tensor<2xi32>, tensor<i32>, tensor<i32>, tensor<1x2x2xi32>) {
  %x = arith.constant dense<[1, 2]> : tensor<2xi32>
  %nothing = arith.constant dense<> : tensor<0xi32>
  %any = tensor.cast %nothing : tensor<0xi32> to tensor<?xi32>
  %a = call @diagonal(%x) : (tensor<2xi32>) -> tensor<2x2xi32>
  %b = call @map(%x) : (tensor<2xi32>) -> tensor<2xi32>
  %c = call @last_or_default(%any) : (tensor<?xi32>) -> tensor<i32>
  %d = call @named_last_or_default(%any) : (tensor<?xi32>) -> tensor<i32>
  %e = call @read_folds_away(%x) : (tensor<2xi32>) -> tensor<1x2x2xi32>
  return %a, %b, %c, %d, %e : tensor<2x2xi32>, tensor<2xi32>, tensor<i32>, tensor<i32>, tensor<1x2x2xi32>
}
