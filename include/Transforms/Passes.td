//===- Passes.td - Passes on the ein dialect ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_PASSES_TD
#define EINC_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class EinPass<string name> : Pass<name, "ModuleOp"> {
  let dependentDialects = [
    "arith::ArithDialect", "tensor::TensorDialect", "EinDialect",
    "einrt::EinRTDialect", "scf::SCFDialect"
  ];
}

def InsertChecks : EinPass<"ein-insert-checks"> {
  let summary = "Make each precondition that shapes do not prove an assertion";
  let description = [{
    Must run before anything is folded, or a fault could vanish with its op. An
    op that is provably invalid is an error if it is sure to run, and otherwise
    becomes an assertion that fails. Assertions keep their order, and go as
    early as the values that they read allow.

    A `cf.assert` is such a precondition too: it goes if it is proved, and is
    otherwise a fact for what follows.

    A `tensor.extract` or `tensor.insert` with the attribute `ein.in_bounds` is taken on trust.

    Before:

    ```mlir
    func.func @f(%x: tensor<?x8xf32>) -> tensor<8xf32> {
      %y = ein.squeeze %x axes [0] : (tensor<?x8xf32>) -> tensor<8xf32>
      return %y : tensor<8xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<?x8xf32>) -> tensor<8xf32> {
      %c0 = arith.constant 0 : index
      %dim = tensor.dim %arg0, %c0 : tensor<?x8xf32>
      %c1 = arith.constant 1 : index
      %0 = arith.cmpi eq, %dim, %c1 : index
      einrt.assert %0, ["cannot squeeze axis 0 of [", ", 8]: its extent is not 1"](%dim)
      %1 = ein.squeeze %arg0 axes [0] : (tensor<?x8xf32>) -> tensor<8xf32>
      return %1 : tensor<8xf32>
    }
    ```
  }];
  let options = [
    Option<"entry", "entry", "std::string", "",
           "Function that gets an einrt.declare_results after its checks">
  ];
}

def HoistInvariants : EinPass<"ein-hoist-invariants"> {
  let summary = "Run once, before a loop, the work that does not depend on it";
  let description = [{
    It moves einsums, elementwise and `linalg` ops, with the views and assertions
    that go with them. If the loop may not run, that work goes into an `scf.if`,
    so no error is raised for it. An op that may fail does not overtake an
    effect that stays in the loop, such as a print. `--ein-insert-checks` runs
    next, and so puts the checks outside the loop too.

    Before:

    ```mlir
    func.func @f(%a: tensor<8xf32>, %x: tensor<8xf32>, %c0: index, %n: index, %c1: index) -> tensor<8xf32> {
      %y = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> tensor<8xf32> {
        %w = ein.einsum "i,j->i" %a, %a : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
        %next = arith.mulf %h, %w : tensor<8xf32>
        scf.yield %next : tensor<8xf32>
      }
      return %y : tensor<8xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<8xf32>, %arg1: tensor<8xf32>, %arg2: index, %arg3: index, %arg4: index) -> tensor<8xf32> {
      %0 = arith.cmpi slt, %arg2, %arg3 : index
      %1 = scf.if %0 -> (tensor<8xf32>) {
        %3 = ein.einsum "i,j->i" %arg0, %arg0 : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
        scf.yield %3 : tensor<8xf32>
      } else {
        %c0 = arith.constant 0 : index
        %3 = tensor.empty() : tensor<8xf32>
        scf.yield %3 : tensor<8xf32>
      }
      %2 = scf.for %arg5 = %arg2 to %arg3 step %arg4 iter_args(%arg6 = %arg1) -> (tensor<8xf32>) {
        %3 = arith.mulf %arg6, %1 : tensor<8xf32>
        scf.yield %3 : tensor<8xf32>
      }
      return %2 : tensor<8xf32>
    }
    ```
  }];
}

def InferShapes : EinPass<"ein-infer-shapes"> {
  let summary = "Sharpen every type to what symbolic shapes prove";
  let description = [{
    Sees through integer arithmetic, shape tensors, casts, slices, elementwise
    and structured ops, and calls. Function results are sharpened too. An op
    whose types cannot change in place is given casts.

    Before:

    ```mlir
    func.func @f(%x: tensor<?x8xf32>) -> tensor<*xf32> {
      %y = ein.einsum "ij,ik" %x, %x : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<?x8xf32>) -> tensor<8x8xf32> {
      %0 = ein.einsum "ij,ik" %arg0, %arg0 : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<8x8xf32>
      return %0 : tensor<8x8xf32>
    }
    ```
  }];
}

def PrintShapes : EinPass<"ein-print-shapes"> {
  let summary = "Emit a remark with each op's symbolic shape and contents";
  let description = [{
    `%arg0#1` stands for extent 1 of `%arg0`, and `%arg1[0]` for an element.

    Before:

    ```mlir
    func.func @f(%x: tensor<?x12xf32>) -> tensor<?x4xf32> {
      %y = ein.reshape %x to [-1, 4] : (tensor<?x12xf32>) -> tensor<?x4xf32>
      return %y : tensor<?x4xf32>
    }
    ```

    After:

    ```text
    remark: shape [3*%arg0#0, 4]
    ```
  }];
}

def AvoidUpstreamFaults : Pass<"ein-avoid-upstream-faults", "ModuleOp"> {
  let summary = "Rewrite the forms of ops that upstream miscompiles";
  let description = [{
    A slice that drops or adds unit axes becomes one that keeps its rank, and a
    reshape. A `linalg.map` that reads its destination becomes a `linalg.generic`.
    A loop counts in at least 64 bits. The pass assumes that the program is valid.

    Before:

    ```mlir
    func.func @f(%x: tensor<4x8xf32>, %i: index) -> tensor<8xf32> {
      %row = tensor.extract_slice %x[%i, 0] [1, 8] [1, 1] : tensor<4x8xf32> to tensor<8xf32>
      return %row : tensor<8xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<4x8xf32>, %arg1: index) -> tensor<8xf32> {
      %extracted_slice = tensor.extract_slice %arg0[%arg1, 0] [1, 8] [1, 1] : tensor<4x8xf32> to tensor<1x8xf32>
      %collapsed = tensor.collapse_shape %extracted_slice [[0, 1]] : tensor<1x8xf32> into tensor<8xf32>
      return %collapsed : tensor<8xf32>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "linalg::LinalgDialect", "tensor::TensorDialect"
  ];
}

def Simplify : Pass<"ein-simplify", "ModuleOp"> {
  let summary = "Canonicalize with our rewrites and the trusted ones of upstream";
  let description = [{
    The pipelines run this pass in place of `--canonicalize`, some of whose
    rewrites change results. `--ein-avoid-upstream-faults` must run first, as it
    does in `--ein-canonicalize`.

    Before:

    ```mlir
    func.func @f(%x: tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
      %t = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
      %y = ein.einsum "ji->i" %t : (tensor<3x2xf32>) -> tensor<2xf32>
      %z = ein.einsum "ab->a" %x : (tensor<2x3xf32>) -> tensor<2xf32>
      return %y, %z : tensor<2xf32>, tensor<2xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
      %0 = ein.einsum "ij->i" %arg0 : (tensor<2x3xf32>) -> tensor<2xf32>
      return %0, %0 : tensor<2xf32>, tensor<2xf32>
    }
    ```
  }];
  let options = [
    Option<"evaluatesShapes", "evaluate-shapes", "bool", "true",
           "Also run the patterns whose work `--ein-fold-shapes` does">
  ];
}

def ShieldIntegerOps : Pass<"ein-shield-integer-ops", "ModuleOp"> {
  let summary = "Put cmpi, subi and xori of dynamic tensors into linalg.generic";
  let description = [{
    Upstream folds `x ^ x`, `x == x` and `(a - b) - a` to a constant even if the
    shape is dynamic, and such a constant is invalid. On scalars, the same folds
    are right. It is for pipelines that run upstream's `--canonicalize`.

    Before:

    ```mlir
    func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> {
      %y = arith.xori %x, %x : tensor<?xi32>
      return %y : tensor<?xi32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<?xi32>) -> tensor<?xi32> {
      %c0 = arith.constant 0 : index
      %dim = tensor.dim %arg0, %c0 : tensor<?xi32>
      %0 = tensor.empty(%dim) : tensor<?xi32>
      %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg0, %arg0 : tensor<?xi32>, tensor<?xi32>) outs(%0 : tensor<?xi32>) {
      ^bb0(%in: i32, %in_0: i32, %out: i32):
        %2 = arith.xori %in, %in_0 : i32
        linalg.yield %2 : i32
      } -> tensor<?xi32>
      return %1 : tensor<?xi32>
    }
    ```
  }];
  let options = [
    Option<"undo", "undo", "bool", "false", "Take such ops out of linalg.generic again">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "linalg::LinalgDialect", "tensor::TensorDialect"
  ];
}

def FoldShapes : EinPass<"ein-fold-shapes"> {
  let summary = "Rebuild shape expressions from a whole function's facts";
  let description = [{
    Does for a function, in one pass, what canonicalization does near each op.
    It also removes proven assertions, and leaves no `tensor.dim` of a value
    whose extent has an earlier source, and merges or cancels views. It assumes that the program is valid.

    Before:

    ```mlir
    func.func @f(%x: tensor<?x8xf32>) -> tensor<?x2x4xf32> {
      %c0 = arith.constant 0 : index
      %n = tensor.dim %x, %c0 : tensor<?x8xf32>
      %flat = ein.reshape %x to [-1] : (tensor<?x8xf32>) -> tensor<?xf32>
      %y = ein.reshape %flat to [%n, 2, -1] : (tensor<?xf32>) -> tensor<?x2x4xf32>
      return %y : tensor<?x2x4xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<?x8xf32>) -> tensor<?x2x4xf32> {
      %0 = ein.reshape %arg0 to [-1, 2, 4] : (tensor<?x8xf32>) -> tensor<?x2x4xf32>
      return %0 : tensor<?x2x4xf32>
    }
    ```
  }];
}

def ExpandNamedEinsums : Pass<"ein-expand-named", "ModuleOp"> {
  let summary = "Rewrite each named einsum as reshapes around an einsum or a transpose";
  let description = [{
    New names become a broadcast, and a diagonal of the result a `linalg.generic`. Run
    `--ein-insert-checks` first, so that errors speak of the pattern.

    Before:

    ```mlir
    func.func @f(%x: tensor<5x8xf32>) -> tensor<2x5xf32> {
      %y = ein.named_einsum "s (h d) -> h s" %x sizes [h = 2] : (tensor<5x8xf32>) -> tensor<2x5xf32>
      return %y : tensor<2x5xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<5x8xf32>) -> tensor<2x5xf32> {
      %0 = ein.reshape %arg0 to [5, 2, 4] : (tensor<5x8xf32>) -> tensor<5x2x4xf32>
      %1 = ein.einsum "bac->ab" %0 : (tensor<5x2x4xf32>) -> tensor<2x5xf32>
      return %1 : tensor<2x5xf32>
    }
    ```
  }];
  let dependentDialects = ["linalg::LinalgDialect"];
}

def ChooseLayouts : EinPass<"ein-choose-layouts"> {
  let summary = "Store images with their channels last";
  let description = [{
    A `linalg` convolution whose channels come before its axes of space computes its
    result transposed, and its users read that through an `ein.transpose`, which is a view.
    Pools, depthwise convolutions, elementwise ops, padding, slices, concatenations
    and lookups of pixels follow the layout of such an image. So only the first
    input and the last result of a network are moved.

    A convolution or pool with fewer than 8 channels in its result stays as it is, and
    so does a program with [pins of release 0.2](plans.md#pins). The pass assumes that
    the program is checked.

    Before:

    ```mlir
    func.func @f(%x: tensor<1x2x9xf32>, %w: tensor<8x2x3xf32>, %y: tensor<1x8x7xf32>) -> tensor<1x8x7xf32> {
      %a = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<1x2x9xf32>, tensor<8x2x3xf32>)
          outs(%y : tensor<1x8x7xf32>) -> tensor<1x8x7xf32>
      %b = math.absf %a : tensor<1x8x7xf32>
      return %b : tensor<1x8x7xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<1x2x9xf32>, %arg1: tensor<8x2x3xf32>, %arg2: tensor<1x8x7xf32>) -> tensor<1x8x7xf32> {
      %0 = ein.transpose %arg0 axes [0, 2, 1] : (tensor<1x2x9xf32>) -> tensor<1x9x2xf32>
      %1 = ein.transpose %arg2 axes [0, 2, 1] : (tensor<1x8x7xf32>) -> tensor<1x7x8xf32>
      %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d2 + d4, d3)>,
          affine_map<(d0, d1, d2, d3, d4) -> (d1, d3, d4)>,
          affine_map<(d0, d1, d2, d3, d4) -> (d0, d2, d1)>],
          iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
          ins(%0, %arg1 : tensor<1x9x2xf32>, tensor<8x2x3xf32>) outs(%1 : tensor<1x7x8xf32>) {
      ^bb0(%in: f32, %in_0: f32, %out: f32):
        %5 = arith.mulf %in, %in_0 : f32
        %6 = arith.addf %out, %5 : f32
        linalg.yield %6 : f32
      } -> tensor<1x7x8xf32>
      %3 = math.absf %2 : tensor<1x7x8xf32>
      %4 = ein.transpose %3 axes [0, 2, 1] : (tensor<1x7x8xf32>) -> tensor<1x8x7xf32>
      return %4 : tensor<1x8x7xf32>
    }
    ```
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "EinDialect", "linalg::LinalgDialect",
    "tensor::TensorDialect"
  ];
}

def FuseQuantization : EinPass<"ein-fuse-quantization"> {
  let summary = "Compute products and convolutions of dequantized bytes in integers";
  let description = [{
    Takes an einsum of two factors, or a `linalg.generic` that slides a filter
    over an image, if both factors are `(bytes - zero) * scale` in `f32` or `f64`,
    or `bytes - zero` in `i32`. Views, and padding with zeros, may lie between.
    The product then reads the bytes and sums in `i32`. Zero points and scales
    are applied to the sums, so the result is rounded less often than before. The
    pass assumes that the program is checked and that its shapes are inferred.

    It leaves a product if a zero point or a scale varies along the sum or along
    a dynamic axis. It also leaves one of floats that may have over 33,025 terms,
    above which a sum could overflow.

    Where `f32` is rounded to bytes with a constant scale and zero point, it also:

    - concatenates the bytes and not the floats;
    - pads, slices and takes maxima on bytes that already have that scale and zero point;
    - divides the scales and biases of a sum by the new scale, and not each
      element. A result almost midway between two bytes may then change by 1.

    Before:

    ```mlir
    func.func @f(%a: tensor<2x8xi8>, %b: tensor<8xi8>) -> tensor<2xf32> {
      %scale = arith.constant dense<0.5> : tensor<8xf32>
      %x = arith.uitofp %a : tensor<2x8xi8> to tensor<2x8xf32>
      %v = arith.sitofp %b : tensor<8xi8> to tensor<8xf32>
      %w = arith.mulf %v, %scale : tensor<8xf32>
      %y = ein.einsum "ik,k->i" %x, %w : (tensor<2x8xf32>, tensor<8xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<2x8xi8>, %arg1: tensor<8xi8>) -> tensor<2xf32> {
      %cst = arith.constant dense<5.000000e-01> : tensor<1xf32>
      %0 = ein.squeeze %cst axes [0] : (tensor<1xf32>) -> tensor<f32>
      %1 = ein.unsqueeze %0 axes [0] : (tensor<f32>) -> tensor<1xf32>
      %2 = arith.extui %arg0 : tensor<2x8xi8> to tensor<2x8xi32>
      %3 = arith.extsi %arg1 : tensor<8xi8> to tensor<8xi32>
      %4 = ein.einsum "ik,k->i" %2, %3 : (tensor<2x8xi32>, tensor<8xi32>) -> tensor<2xi32>
      %5 = arith.sitofp %4 : tensor<2xi32> to tensor<2xf32>
      %6 = ein.broadcast %1 to [2] : (tensor<1xf32>) -> tensor<2xf32>
      %7 = arith.mulf %5, %6 : tensor<2xf32>
      return %7 : tensor<2xf32>
    }
    ```
  }];
  let options = [
    Option<"reassociate", "reassociate", "bool", "true",
           "Also make the changes that round differently">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "linalg::LinalgDialect", "tensor::TensorDialect", "EinDialect"
  ];
}

def RaiseOps : EinPass<"ein-raise-ops"> {
  let summary = "Turn upstream's contractions, views and copies into `ein` ops";
  let description = [{
    `--ein-raise` is `--ein-insert-checks` and then this pass, which assumes that
    the program is valid. It takes named and generic `linalg` ops, and `tensor`'s
    reshapes. A contraction's accumulator, unless it is 0, is added afterwards.
    A maximum, minimum or log-sum-exp of the sum of two tensors becomes an einsum
    in that semiring.

    It leaves an op whose meaning would change: a sum that is rounded to halves, a
    window, a read of one index of a longer axis, or a body that reads a tensor at
    indices which are not provably those of a broadcast.

    Before:

    ```mlir
    func.func @f(%a: tensor<2x3xf32>, %v: tensor<3xf32>) -> tensor<2xf32> {
      %zero = arith.constant dense<0.0> : tensor<2xf32>
      %y = linalg.matvec ins(%a, %v : tensor<2x3xf32>, tensor<3xf32>) outs(%zero : tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>) -> tensor<2xf32> {
      %0 = ein.einsum "ab,b->a" %arg0, %arg1 : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }
    ```
  }];
  let dependentDialects = ["EinDialect", "einrt::EinRTDialect", "linalg::LinalgDialect"];
}

def OutlinePreparations : Pass<"ein-outline-preparations", "ModuleOp"> {
  let summary = "Move the work that depends only on weights into functions";
  let description = [{
    Each value gets a function of the weights that it comes from, and equal
    functions are shared. The compiler then replaces each call by a weight,
    which the loader [computes once](onnx.md#prepared-weights). No pipeline of
    `my-opt` runs this pass, since its output has no loader.

    It takes the last value of a computation that is no larger than its weights,
    so quantized weights stay small. It leaves views, and work on fewer than 4096
    elements. The attribute `ein.prepare` on an op overrides these three rules.
    An op that may fail is taken only if every call runs it. Checks must have
    been inserted.

    Before:

    ```mlir
    func.func @f(%x: tensor<4096xf32>) -> tensor<4096xf32> {
      %w = arith.constant dense_resource<w> : tensor<4096xf32>
      %e = math.exp %w : tensor<4096xf32>
      %y = arith.mulf %x, %e : tensor<4096xf32>
      return %y : tensor<4096xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<4096xf32>) -> tensor<4096xf32> {
      %cst = arith.constant dense_resource<w> : tensor<4096xf32>
      %0 = call @prepare(%cst) {ein.prepare} : (tensor<4096xf32>) -> tensor<4096xf32>
      %1 = arith.mulf %arg0, %0 : tensor<4096xf32>
      return %1 : tensor<4096xf32>
    }
    func.func private @prepare(%arg0: tensor<4096xf32>) -> tensor<4096xf32> attributes {ein.prepare} {
      %0 = math.exp %arg0 : tensor<4096xf32>
      return %0 : tensor<4096xf32>
    }
    ```
  }];
}

def RaiseProducts : EinPass<"ein-raise-products"> {
  let summary = "Turn sums of broadcast products into einsums of their factors";
  let description = [{
    A sum of the products of two tensors becomes their einsum if both have each
    summed axis, so that the terms stay the same. So does a maximum or a minimum
    of sums that are far larger than both tensors. Views may lie between. A
    product of halves stays, and so does one that is stored for another user.
    No sum or difference is ever multiplied out.

    With `reassociate`, any einsum also takes in the factors of a product of at
    least 4096 elements that is 4 times as large as each of them. An einsum of at
    least 4096 terms whose operands are all broadcast along an axis of its result is
    computed once, and broadcast. The pass assumes that the program is checked.

    Before:

    ```mlir
    func.func @f(%a: tensor<2x3xf32>, %v: tensor<3xf32>) -> tensor<2xf32> {
      %b = ein.broadcast %v to [2, 3] : (tensor<3xf32>) -> tensor<2x3xf32>
      %p = arith.mulf %a, %b : tensor<2x3xf32>
      %y = ein.einsum "ij->i" %p : (tensor<2x3xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<2x3xf32>, %arg1: tensor<3xf32>) -> tensor<2xf32> {
      %0 = ein.einsum "ab,b->a" %arg0, %arg1 : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }
    ```
  }];
  let options = [
    Option<"reassociate", "reassociate", "bool", "true",
           "Also take in products whose order may then change">
  ];
}

def CombineSums : EinPass<"ein-combine-sums"> {
  let summary = "Factor sums of einsums, and join terms that are padded with zeros";
  let description = [{
    It takes each tree of elementwise additions and subtractions as a list of
    terms, and so may change their order. Einsums of two operands that multiply
    one tensor alike become one, of that tensor and the sum of their other
    operands. A term may be transposed, reshaped, negated, and multiplied by an
    integer, or by a constant float that is whole and at most 64. Small einsums
    stay, and so do those of halves or of widened factors. A sum of floats is
    tested at run time, and is scaled down by a power of 2 if it would overflow.

    Terms that are inserted into zeros, at constant places along one axis, are
    added only where they overlap. The pass assumes that the program is checked.

    Before:

    ```mlir
    func.func @f(%x: tensor<64x64xi32>, %a: tensor<64x64xi32>, %b: tensor<64x64xi32>) -> tensor<64x64xi32> {
      %p = ein.einsum "ik,kj->ij" %x, %a : (tensor<64x64xi32>, tensor<64x64xi32>) -> tensor<64x64xi32>
      %q = ein.einsum "ik,kj->ij" %x, %b : (tensor<64x64xi32>, tensor<64x64xi32>) -> tensor<64x64xi32>
      %y = arith.subi %p, %q : tensor<64x64xi32>
      return %y : tensor<64x64xi32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<64x64xi32>, %arg1: tensor<64x64xi32>, %arg2: tensor<64x64xi32>) -> tensor<64x64xi32> {
      %0 = arith.subi %arg1, %arg2 : tensor<64x64xi32>
      %1 = ein.einsum "ac,cb->ab" %arg0, %0 : (tensor<64x64xi32>, tensor<64x64xi32>) -> tensor<64x64xi32>
      return %1 : tensor<64x64xi32>
    }
    ```
  }];
  let dependentDialects = [
    "arith::ArithDialect", "EinDialect", "linalg::LinalgDialect", "tensor::TensorDialect"
  ];
}

def AlignElementwise : EinPass<"ein-align-elementwise"> {
  let summary = "Give one shape to elementwise ops that reshapes separate";
  let description = [{
    Such ops would not fuse. They are computed with each axis split as finely as
    any of them has it, so that their inputs need only views. An op that
    something outside its group reads stays as it is, and so do ops on bytes.
    The pass assumes that the program is checked.

    Before:

    ```mlir
    func.func @f(%x: tensor<2x3xf32>) -> tensor<6xf32> {
      %a = math.exp %x : tensor<2x3xf32>
      %b = ein.reshape %a to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
      %y = math.sqrt %b : tensor<6xf32>
      return %y : tensor<6xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<2x3xf32>) -> tensor<6xf32> {
      %0 = math.exp %arg0 : tensor<2x3xf32>
      %1 = math.sqrt %0 : tensor<2x3xf32>
      %2 = ein.reshape %1 to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
      return %2 : tensor<6xf32>
    }
    ```
  }];
}

def AccumulateSums : EinPass<"ein-accumulate-sums"> {
  let summary = "Add up a sum of products in one buffer";
  let description = [{
    It runs on `linalg` ops, before they are fused. An addition or subtraction of
    two tensors that each come from products updates one of them. The order of
    the additions stays.

    It leaves the last addition if an elementwise op follows, and a sum of less
    than 256 KiB. It also leaves one that is 4 times as large as its factors and
    is not returned, since a chain need not store that at all.

    Before:

    ```mlir
    #id = affine_map<(i) -> (i)>
    func.func @f(%a: tensor<?x8xf32>, %v: tensor<8xf32>, %z: tensor<?xf32>) -> tensor<?xf32> {
      %p = linalg.matvec ins(%a, %v : tensor<?x8xf32>, tensor<8xf32>) outs(%z : tensor<?xf32>) -> tensor<?xf32>
      %q = linalg.matvec ins(%a, %v : tensor<?x8xf32>, tensor<8xf32>) outs(%z : tensor<?xf32>) -> tensor<?xf32>
      %y = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
          ins(%p, %q : tensor<?xf32>, tensor<?xf32>) outs(%z : tensor<?xf32>) {
      ^bb0(%lhs: f32, %rhs: f32, %out: f32):
        %difference = arith.subf %lhs, %rhs : f32
        linalg.yield %difference : f32
      } -> tensor<?xf32>
      return %y : tensor<?xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<?x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<?xf32>) -> tensor<?xf32> {
      %0 = linalg.matvec ins(%arg0, %arg1 : tensor<?x8xf32>, tensor<8xf32>) outs(%arg2 : tensor<?xf32>) -> tensor<?xf32>
      %1 = linalg.matvec ins(%arg0, %arg1 : tensor<?x8xf32>, tensor<8xf32>) outs(%arg2 : tensor<?xf32>) -> tensor<?xf32>
      %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]}
          ins(%1 : tensor<?xf32>) outs(%0 : tensor<?xf32>) {
      ^bb0(%in: f32, %out: f32):
        %3 = arith.subf %out, %in : f32
        linalg.yield %3 : f32
      } -> tensor<?xf32>
      return %2 : tensor<?xf32>
    }
    ```
  }];
}

def MergeEinsums : EinPass<"ein-merge-einsums"> {
  let summary = "Merge einsums where one would be faster than several";
  let description = [{
    An einsum joins its only user if the best order of all their operands has at
    most 0.8 of the work, and no more for other sizes of dynamic extents. Narrow
    products that share a large operand become one, which reads it once.

    Before:

    ```mlir
    func.func @f(%a: tensor<99x99xf32>, %v: tensor<99xf32>) -> tensor<99xf32> {
      %aa = ein.einsum "ij,jk->ik" %a, %a : (tensor<99x99xf32>, tensor<99x99xf32>) -> tensor<99x99xf32>
      %y = ein.einsum "ik,k->i" %aa, %v : (tensor<99x99xf32>, tensor<99xf32>) -> tensor<99xf32>
      return %y : tensor<99xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<99x99xf32>, %arg1: tensor<99xf32>) -> tensor<99xf32> {
      %0 = ein.einsum "k,ia,ak->i" %arg1, %arg0, %arg0 : (tensor<99xf32>, tensor<99x99xf32>, tensor<99x99xf32>) -> tensor<99xf32>
      return %0 : tensor<99xf32>
    }
    ```
  }];
  let options = [
    Option<"reassociate", "reassociate", "bool", "true",
           "Merge an einsum into its user, which changes the rounding">
  ];
}

def RoundFactors : EinPass<"ein-round-factors"> {
  let summary = "Round the factors of products and convolutions of `f32` to `bf16`";
  let description = [{
    This is the precision `bf16`. It concerns each einsum that sums over a label of
    several operands, and each `linalg` op that adds up products of two inputs.
    The sums stay `f32`. A factor is rounded before its views and its padding, where
    that can join the op that computes it. A constant is stored as `bf16`.

    Before:

    ```mlir
    func.func @f(%a: tensor<9x9xf32>, %v: tensor<9xf32>) -> tensor<9xf32> {
      %y = ein.einsum "ik,k->i" %a, %v : (tensor<9x9xf32>, tensor<9xf32>) -> tensor<9xf32>
      return %y : tensor<9xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<9x9xf32>, %arg1: tensor<9xf32>) -> tensor<9xf32> {
      %0 = arith.truncf %arg1 : tensor<9xf32> to tensor<9xbf16>
      %1 = arith.truncf %arg0 : tensor<9x9xf32> to tensor<9x9xbf16>
      %2 = arith.extf %1 : tensor<9x9xbf16> to tensor<9x9xf32>
      %3 = arith.extf %0 : tensor<9xbf16> to tensor<9xf32>
      %4 = ein.einsum "ik,k->i" %2, %3 : (tensor<9x9xf32>, tensor<9xf32>) -> tensor<9xf32>
      return %4 : tensor<9xf32>
    }
    ```
  }];
  let options = [
    Option<"storesNarrow", "stores-narrow", "bool", "true",
           "Store all factors as bf16, which suits a CPU that multiplies those">
  ];
}

def OrderContractions : EinPass<"ein-order-contractions"> {
  let summary = "Split each einsum into einsums of at most two operands";
  let description = [{
    Follows the op's `path`, or else searches for the order that costs least in
    arithmetic and memory traffic. Dynamic extents count as their argument's
    `ein.size_hint`. A label that only one operand has is summed first.

    To meet a memory limit, labels are cut into slices, each with an `scf.for`
    around the steps that depend on it. A dynamic label of an intermediate is
    always sliced then, so that the limit holds for any size. If it would take
    over 100 times the work, the limit is exceeded with a warning.

    Before:

    ```mlir
    func.func @f(%a: tensor<99x99xf32>, %v: tensor<99xf32>) -> tensor<99xf32> {
      %y = ein.einsum "ij,jk,k->i" %a, %a, %v : (tensor<99x99xf32>, tensor<99x99xf32>, tensor<99xf32>) -> tensor<99xf32>
      return %y : tensor<99xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<99x99xf32>, %arg1: tensor<99xf32>) -> tensor<99xf32> {
      %0 = ein.einsum "k,jk->j" %arg1, %arg0 : (tensor<99xf32>, tensor<99x99xf32>) -> tensor<99xf32>
      %1 = ein.einsum "ij,j->i" %arg0, %0 : (tensor<99x99xf32>, tensor<99xf32>) -> tensor<99xf32>
      return %1 : tensor<99xf32>
    }
    ```
  }];
  let dependentDialects = ["EinDialect", "einrt::EinRTDialect", "linalg::LinalgDialect", "scf::SCFDialect"];
  let options = [
    Option<"memoryLimit", "memory-limit", "uint64_t", "0",
           "Bytes that an intermediate should not exceed, or 0 for no limit">
  ];
}

def PlaceCopies : EinPass<"ein-place-copies"> {
  let summary = "Leave an ein.contiguous exactly where a copy is needed";
  let description = [{
    A reshape that strides cannot express needs a row-major operand, and so does
    a user that cannot read strides, such as a return. Before it copies, the
    pass tries to have the producer write that layout, and to have einsums read
    the reshape's source by splitting their labels.

    Before:

    ```mlir
    func.func @f(%x: tensor<2x3xf32>) -> tensor<6xf32> {
      %t = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
      %y = ein.reshape %t to [6] : (tensor<3x2xf32>) -> tensor<6xf32>
      return %y : tensor<6xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<2x3xf32>) -> tensor<6xf32> {
      %0 = ein.transpose %arg0 axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
      %1 = ein.contiguous %0 : tensor<3x2xf32>
      %2 = ein.reshape %1 to [6] : (tensor<3x2xf32>) -> tensor<6xf32>
      return %2 : tensor<6xf32>
    }
    ```
  }];
}

def DropCopies : EinPass<"ein-drop-copies"> {
  let summary = "Remove every ein.contiguous, so that the views around it can fold";
  let description = [{
    Before:

    ```mlir
    func.func @f(%x: tensor<8xf32>) -> tensor<8xf32> {
      %y = ein.contiguous %x : tensor<8xf32>
      return %y : tensor<8xf32>
    }
    ```

    After:

    ```mlir
    func.func @f(%arg0: tensor<8xf32>) -> tensor<8xf32> {
      return %arg0 : tensor<8xf32>
    }
    ```
  }];
}

def ReportCopies : EinPass<"ein-report-copies"> {
  let summary = "Emit a remark at each copy, with its size and the op that needs it";
  let description = [{
    Before:

    ```mlir
    func.func @f(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
      %t = ein.transpose %x axes [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
      %y = ein.contiguous %t : tensor<3x2xf32>
      return %y : tensor<3x2xf32>
    }
    ```

    After:

    ```text
    remark: copy of 24 bytes, needed by func.return
    ```
  }];
  let options = [
    Option<"asErrors", "error", "bool", "false", "Make each copy an error">
  ];
}

#endif // EINC_TRANSFORMS_PASSES_TD
