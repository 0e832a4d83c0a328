//===- Passes.td - Lowerings of the ein dialect ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CONVERSION_PASSES_TD
#define EINC_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerToLinalg : Pass<"ein-lower-to-linalg", "ModuleOp"> {
  let summary = "Lower ein and elementwise ops to linalg, one op for each einsum";
  let description = [{
    Types must be ranked. Transposes, broadcasts and unit axes go into their
    users' indexing maps, and an op's discardable attributes go to the op that
    does its work. An einsum reads its operands in place. If a dynamic extent may
    be a 1 that stretches, a second branch copies the operands for that case.

    The result holds only upstream ops, and no pinned plan, unless
    `strided-views` is set. With that, each long attention also gets its own
    copy of a computed mask, and its ops are moved together, so that they can
    form a chain.
  }];
  let options = [
    Option<"stridedViews", "strided-views", "bool", "false",
           "Make each view an einrt.view, and keep einrt.assert">,
    Option<"printsNumbers", "numbers", "bool", "true",
           "Print the numbers of a failed check with the C library's dprintf">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "bufferization::BufferizationDialect",
    "cf::ControlFlowDialect", "complex::ComplexDialect", "einrt::EinRTDialect",
    "func::FuncDialect", "linalg::LinalgDialect", "LLVM::LLVMDialect",
    "scf::SCFDialect", "tensor::TensorDialect"
  ];
}

def FromTosa : Pass<"ein-from-tosa", "ModuleOp"> {
  let summary = "Lower any TOSA ops with upstream's conversions";
  let description = [{
    It folds no arithmetic, and a maximum or minimum of infinities is infinite.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "index::IndexDialect", "linalg::LinalgDialect",
    "math::MathDialect", "scf::SCFDialect", "tensor::TensorDialect"
  ];
}

def DropSigns : Pass<"ein-drop-signs", "ModuleOp"> {
  let summary = "Give signed and unsigned integers the signless type of their width";
  let description = [{
    Casts that changed only the sign disappear. An argument or a result of a
    function that was unsigned gets the attribute `einc.unsigned`, so that its
    callers outside the module still see that.
  }];
}

def Decompose : Pass<"ein-decompose", "ModuleOp"> {
  let summary = "Rewrite composite upstream ops as plainer ones, which can be checked";
  let description = [{
    | Ops | Become |
    |---|---|
    | `linalg.softmax`, `pack`, `unpack`, `tensor.bitcast` | Plainer `linalg`, `tensor` and `arith` ops |
    | `tensor.gather` | A `linalg.generic` around a `tensor.extract` |
    | `tensor.scatter` | Loops that insert one element each |
    | Loops, branches, loads and stores of `affine` | `scf`, `memref` and `vector` ops |
    | Transfers, loads and stores of `vector` | Transfers with an identity map. A masked one is never `in_bounds`. |
    | `vector.gather`, `scatter`, `expandload`, `compressstore` | A loop over the lanes |
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "cf::ControlFlowDialect",
    "linalg::LinalgDialect", "math::MathDialect", "memref::MemRefDialect", "scf::SCFDialect",
    "tensor::TensorDialect", "vector::VectorDialect"
  ];
}

def LowerVectors : Pass<"ein-lower-vectors", "ModuleOp"> {
  let summary = "Lower a program's own `vector` ops to those that LLVM has";
  let description = [{
    Unrolls transfers, contractions, reductions, transposes and masks into ops
    on vectors of one axis. It expects buffers, and transfers as
    `--ein-decompose` leaves them. Generated kernels stay as they are.
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "memref::MemRefDialect", "scf::SCFDialect",
    "ub::UBDialect", "vector::VectorDialect"
  ];
}

def Bufferize : Pass<"ein-bufferize", "ModuleOp"> {
  let summary = "One-shot bufferization with row-major, read-only arguments";
  let description = [{
    Copies become `linalg.copy`. Each contraction gets a buffer of its own, so
    that it can share a kernel with its user.
    An `scf.index_switch` becomes a chain of `scf.if`.
  }];
  let options = [
    Option<"forbidCopies", "forbid-copies", "bool", "false",
           "Report an error for any copy the program did not ask for">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "bufferization::BufferizationDialect",
    "linalg::LinalgDialect", "memref::MemRefDialect", "scf::SCFDialect"
  ];
}

def WriteResultsInPlace : Pass<"ein-write-results-in-place", "ModuleOp"> {
  let summary = "Have the entry point compute its results in the caller's buffers";
  let description = [{
    The function with an `einrt.declare_results` gets an argument for each
    result, and returns nothing. A result that starts as a copy of an argument,
    and is then changed in part, skips that copy if the two are one buffer.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "linalg::LinalgDialect", "memref::MemRefDialect",
    "scf::SCFDialect"
  ];
}

def PlanWorkspace : Pass<"ein-plan-workspace", "ModuleOp"> {
  let summary = "Put the entry point's intermediates in one workspace";
  let description = [{
    Buffers that are not live at once share a slot. Those that come before the
    results' shapes are known, or after a further extent that depends on data,
    share an extra workspace. A buffer stays an allocation if it is made in a
    branch, or in a loop that changes its size or passes it on. Every size is
    checked for overflow. The arguments that stand for results become
    `einrt.result`.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "einrt::EinRTDialect", "memref::MemRefDialect"
  ];
}

def Deallocate : Pass<"ein-deallocate", "ModuleOp"> {
  let summary = "Run upstream's buffer deallocation, unless nothing is allocated";
  let description = [{
    A block with many branches, loops or allocations is split into functions,
    each of which frees its own buffers. That keeps the time to compile linear.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "bufferization::BufferizationDialect",
    "memref::MemRefDialect", "scf::SCFDialect"
  ];
}

def LowerRuntime : Pass<"ein-lower-runtime", "ModuleOp"> {
  let summary = "Lower einrt ops in a module that is otherwise in the LLVM dialect";
  let description = [{
    With an entry point, it adds the function `symbol` of `einc/abi.h`, and
    errors come back as a status. Without one, an error is printed and ends the
    process.
  }];
  let options = [
    Option<"symbol", "symbol", "std::string", "\"einc_entry\"",
           "Name of the exported entry point">
  ];
  let dependentDialects = ["LLVM::LLVMDialect"];
}

#endif // EINC_CONVERSION_PASSES_TD
