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

    A `tensor.extract` with the attribute `ein.in_bounds` is taken on trust.
  }];
  let options = [
    Option<"entry", "entry", "std::string", "",
           "Function that gets an einrt.declare_results after its checks">
  ];
}

def InferShapes : EinPass<"ein-infer-shapes"> {
  let summary = "Sharpen every type to what symbolic shapes prove";
  let description = [{
    Sees through integer arithmetic, shape tensors, casts, slices, elementwise
    and structured ops, and calls. Function results are sharpened too. An op
    whose types cannot change in place is given casts.
  }];
}

def PrintShapes : EinPass<"ein-print-shapes"> {
  let summary = "Emit a remark with each op's symbolic shape and contents";
  let description = [{
    `%arg0#1` stands for extent 1 of `%arg0`, and `%arg1[0]` for an element.
  }];
}

def AvoidUpstreamFaults : Pass<"ein-avoid-upstream-faults", "ModuleOp"> {
  let summary = "Rewrite the forms of ops that upstream miscompiles";
  let description = [{
    A slice that drops or adds unit axes becomes one that keeps its rank, and a
    reshape. A `linalg.map` that reads its destination becomes a `linalg.generic`.
    A loop counts in at least 64 bits. The pass assumes that the program is valid.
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
  }];
}

def ExpandNamedEinsums : Pass<"ein-expand-named", "ModuleOp"> {
  let summary = "Rewrite each named einsum as reshapes around an einsum or a transpose";
  let description = [{
    New names become a broadcast, and a diagonal of the result a `linalg.generic`. Run
    `--ein-insert-checks` first, so that errors speak of the pattern.
  }];
  let dependentDialects = ["linalg::LinalgDialect"];
}

def RaiseOps : EinPass<"ein-raise-ops"> {
  let summary = "Turn upstream's contractions, views and copies into `ein` ops";
  let description = [{
    `--ein-raise` is `--ein-insert-checks` and then this pass, which assumes that
    the program is valid. It takes named and generic `linalg` ops, and `tensor`'s
    reshapes. A contraction's accumulator, unless it is 0, is added afterwards.

    It leaves an op whose meaning would change: a sum that is rounded to halves, a
    window, a read of one index of a longer axis, or a body that reads a tensor at
    indices which are not provably those of a broadcast.
  }];
  let dependentDialects = ["EinDialect", "einrt::EinRTDialect", "linalg::LinalgDialect"];
}

def MergeEinsums : EinPass<"ein-merge-einsums"> {
  let summary = "Merge einsums where one would be faster than several";
  let description = [{
    An einsum joins its only user if the best order of all their operands has at
    most 0.8 of the work, and no more for other sizes of dynamic extents. Narrow
    products that share a large operand become one, which reads it once.
  }];
  let options = [
    Option<"reassociate", "reassociate", "bool", "true",
           "Merge an einsum into its user, which changes the rounding">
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
  }];
}

def DropCopies : EinPass<"ein-drop-copies"> {
  let summary = "Remove every ein.contiguous, so that the views around it can fold";
}

def ReportCopies : EinPass<"ein-report-copies"> {
  let summary = "Emit a remark at each copy, with its size and the op that needs it";
  let options = [
    Option<"asErrors", "error", "bool", "false", "Make each copy an error">
  ];
}

#endif // EINC_TRANSFORMS_PASSES_TD
