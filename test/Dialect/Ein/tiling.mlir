// test_random_upstream_pipelines.py runs tiled programs.

// RUN: my-opt %s --transform-interpreter --cse --split-input-file --verify-diagnostics | FileCheck %s

// Every tile reads the whole of an axis that stretches, whether that is known now or at run time.
// CHECK-LABEL: func @stretches
// CHECK: scf.for %[[I:[^ ]*]] =
// CHECK: einrt.assert {{.*}} ["label 'i' has extent
// CHECK: tensor.extract_slice %arg0[%[[I]], 0] [4, 3]
// CHECK: tensor.extract_slice %arg1[0] [1]
// CHECK: %[[FIRST:.*]] = arith.select %{{.*}}, %c0{{.*}}, %[[I]]
// CHECK: tensor.extract_slice %arg2[%[[FIRST]]]
// CHECK: ein.einsum "ik,i,i->i" {{.*}} {mark} {{.*}} -> tensor<4xf32>
module attributes {transform.with_named_sequence} {
  func.func @stretches(%a: tensor<8x3xf32>, %b: tensor<1xf32>, %c: tensor<?xf32>) -> tensor<8xf32> {
    %y = ein.einsum "ik,i,i->i" %a, %b, %c {mark} : (tensor<8x3xf32>, tensor<1xf32>, tensor<?xf32>) -> tensor<8xf32>
    return %y : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match attributes {mark} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_for %op tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// Views are fused as producers.
// CHECK-LABEL: func @fuses
// CHECK: scf.for
// CHECK: ein.broadcast %{{.*}} to [6, 2]
// CHECK: ein.transpose {{.*}} -> tensor<2x6xf32>
// CHECK: ein.contiguous %{{.*}} : tensor<2x6xf32>
module attributes {transform.with_named_sequence} {
  func.func @fuses(%a: tensor<8xf32>) -> tensor<8x6xf32> {
    %b = ein.broadcast %a to [6, 8] : (tensor<8xf32>) -> tensor<6x8xf32>
    %t = ein.transpose %b axes [1, 0] : (tensor<6x8xf32>) -> tensor<8x6xf32>
    %y = ein.contiguous %t {mark} : tensor<8x6xf32>
    return %y : tensor<8x6xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match attributes {mark} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.fuse %op tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// Partial sums of halves are `f32`, and start at the semiring's zero.
// CHECK-LABEL: func @partial
// CHECK: arith.constant 0xFF800000 : f32
// CHECK: scf.for {{.*}} -> (tensor<8x4xf32>)
// CHECK: ein.einsum max_plus "ik,k->ik"
// CHECK: arith.maximumf
// CHECK: ein.einsum max_plus "ik->i"
// CHECK: arith.truncf
module attributes {transform.with_named_sequence} {
  func.func @partial(%a: tensor<8x64xf16>, %b: tensor<64xf16>) -> tensor<8xf16> {
    %y = ein.einsum max_plus "ik,k->i" %a, %b {mark} : (tensor<8x64xf16>, tensor<64xf16>) -> tensor<8xf16>
    return %y : tensor<8xf16>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match attributes {mark} in %root : (!transform.any_op) -> !transform.any_op
    %r:4 = transform.structured.tile_reduction_using_for %op by tile_sizes = [0, 4]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @sum_in_place(%a: tensor<8x64xf32>) -> tensor<8xf32> {
    // expected-error @below {{has no accumulator that tiles of a summed label could share}}
    // expected-error @below {{to tile operation}}
    // expected-error @below {{failed to}}
    %y = ein.einsum "ik->i" %a {mark} : (tensor<8x64xf32>) -> tensor<8xf32>
    return %y : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match attributes {mark} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_for %op tile_sizes [0, 4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
