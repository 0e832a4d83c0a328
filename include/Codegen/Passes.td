//===- Passes.td - Passes that generate kernels ------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CODEGEN_PASSES_TD
#define EINC_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar cpuOption = Option<"cpu", "cpu", "std::string", "\"native\"", "CPU to tune for">;
defvar threadsOption = Option<"threads", "threads", "unsigned", "0",
                              "Threads to plan for, or 0 to ask at run time">;

def Winograd : Pass<"ein-winograd", "ModuleOp"> {
  let summary = "Compute convolutions with constant 3x3 filters by Winograd's transform";
  let description = [{
    Takes a `linalg` op on `f32`, named or generic and in any layout, with a stride and a
    dilation of 1 and one group. It becomes five products: two transform each tile of the
    image, one multiplies it by the transformed filter, and two give 2x2 or 4x4 results.
    A cost model chooses between those, F(2,3) and F(4,3), and the op as it is.
    The transformed filter is marked for `--ein-outline-preparations`.

    If any result is not finite, or if the terms cancel so far that the transform's error
    would show, the plain convolution computes all results again.
    The pass assumes that the program is checked and that its shapes are inferred. It
    leaves a program with [pins of release 0.2](plans.md#pins) as it is.
  }];
  let options = [
    cpuOption,
    Option<"tile", "tile", "int64_t", "0",
           "Unless 0, use tiles of this side, 2 or 4, whatever they cost">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "EinDialect", "linalg::LinalgDialect", "math::MathDialect",
    "scf::SCFDialect", "tensor::TensorDialect"
  ];
}

def SeparateChecks : Pass<"ein-separate-checks", "ModuleOp"> {
  let summary = "Move the checks out of loop nests that could otherwise be kernels";
  let description = [{
    Each `einrt.assert` in a `linalg.generic` on tensors, or in `scf.for` loops that
    store into one buffer, gets loops of its own before them. It runs only along the
    loops that it depends on, so a lookup of rows checks each row once. A check
    of each element first runs as a reduction, and as loops only if that finds a fault.
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "scf::SCFDialect", "tensor::TensorDialect"
  ];
}

def SplitReductions : Pass<"ein-split-reductions", "ModuleOp"> {
  let summary = "Turn a reduction with several results into reductions with one";
  let description = [{
    Independent results, such as the sums of values and of their squares, each get an op.
    An argmax or argmin becomes a reduction that finds the extreme, and one that
    finds its position. It keeps the loop's result for ties, signed zeros and NaNs.
    An op stays as it is if any result that is used is of neither kind.
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "math::MathDialect", "tensor::TensorDialect"
  ];
}

def FuseElementwise : Pass<"ein-fuse-elementwise", "ModuleOp"> {
  let summary = "Fuse elementwise linalg ops on tensors into their users where that saves work";
  let description = [{
    It also moves each contraction right before its only user, so that
    `--ein-form-kernels` can make that user its epilogue.
  }];
  let dependentDialects = ["affine::AffineDialect", "linalg::LinalgDialect"];
}

def StreamIntermediates : Pass<"ein-stream-intermediates", "ModuleOp"> {
  let summary = "Arrange that tensors which outgrow their sources are not stored";
  let description = [{
    Works on `linalg.generic` ops on tensors, after `--ein-fuse-elementwise`. If such a
    tensor is cheap, each reader computes it again. Otherwise its producer and its
    readers become neighbours, with the axes that they can share outermost, and
    are marked so that `--ein-form-kernels` makes a chain of them.
    Small inputs with short rows are transposed for the ops that read them often.
    See [Large intermediates](plans.md#large-intermediates).
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "linalg::LinalgDialect",
    "tensor::TensorDialect"
  ];
}

def FormKernels : Pass<"ein-form-kernels", "ModuleOp"> {
  let summary = "Replace linalg ops on buffers with calls of `einrt.kernel` ops";
  let description = [{
    A fill and an epilogue join their sum, and neighbours that share their outer
    loops form a chain if their intermediates then stay in a cache. Equal
    kernels become one op. An op that no kernel can compute is left as it is.
    Where a [pin](plans.md#pins) would otherwise find no kernel, nests are chained
    as they are in that pin.
  }];
  let options = [cpuOption, threadsOption];
  let dependentDialects = ["arith::ArithDialect", "einrt::EinRTDialect",
                           "memref::MemRefDialect", "vector::VectorDialect"];
}

def PackWeights : Pass<"ein-pack-weights", "ModuleOp"> {
  let summary = "Lay out the constant factors of products in panels";
  let description = [{
    A product then reads its columns in order, and packs nothing when it runs.
    Columns that fill no panel get a kernel of their own. A resource without data is
    not copied: its new buffer says in `einrt.packing` how the loader must pack it.
    A kernel that already has a plan keeps its layout.
  }];
  let options = [cpuOption];
  let dependentDialects = ["memref::MemRefDialect"];
}

def GroupBytes : Pass<"ein-group-bytes", "ModuleOp"> {
  let summary = "Multiply four bytes at a time";
  let description = [{
    A product of widened bytes, whose sum has a length that 4 divides, becomes one of
    32-bit words, and its `einrt.sum` names the CPU's fastest dot product for them, such
    as `vpdpbusd` or `sdot`. Without one, bytes are widened and taken in pairs. A
    convolution then gets a kernel that widens its whole image first, and one whose
    at most 258 terms fill no words sums exactly in `f32`. A kernel that already has a plan stays as it is.
  }];
  let options = [cpuOption];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect"];
}

def VersionKernels : Pass<"ein-version-kernels", "ModuleOp"> {
  let summary = "Clone a dynamic sum for the sizes that its plan would serve badly";
  let description = [{
    A clone has other likely sizes, and so gets another plan: for an extent that
    would leave most lanes or rows of the tile idle, or that is far longer than
    its hint. Guards choose among at most four versions at run time.
  }];
  let options = [cpuOption, threadsOption];
  let dependentDialects = ["arith::ArithDialect"];
}

def HoistScales : Pass<"ein-hoist-scales", "ModuleOp"> {
  let summary = "Scale each block's sum, instead of each of its weights";
  let description = [{
    A product of a few rows spends most of its time widening narrow weights. If those
    have a scale for each block, it becomes a sum of two levels, whose outer one
    applies the scales. Its rounding then differs.
  }];
}

def PlanKernels : Pass<"ein-plan-kernels", "ModuleOp"> {
  let summary = "Give each `einrt.kernel` the plan that the cost model likes best";
  let description = [{
    A kernel keeps a plan that it has, and takes one that a kernel without calls
    [pins](plans.md#pins).
  }];
  let options = [
    cpuOption, threadsOption,
    Option<"candidate", "candidate", "unsigned", "0",
           "Take the plan of this rank instead, or the last one">,
    Option<"seed", "seed", "uint64_t", "0",
           "Unless 0, take random valid plans, for testing">,
    Option<"remarks", "remarks", "bool", "false",
           "Give each plan's estimated cycles in a remark">
  ];
}

def EmitKernels : Pass<"ein-emit-kernels", "ModuleOp"> {
  let summary = "Turn each planned kernel into a function of vector code, and its calls into launches";
  let description = [{
    A plan gets no more threads than `threads`, unless that is 0. It is an error if
    a sum names an update that the CPU lacks.
  }];
  let options = [
    cpuOption, threadsOption,
    Option<"remarks", "remarks", "bool", "false", "Describe each plan in a remark">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "complex::ComplexDialect", "einrt::EinRTDialect",
    "func::FuncDialect", "LLVM::LLVMDialect", "math::MathDialect",
    "memref::MemRefDialect", "scf::SCFDialect", "vector::VectorDialect"
  ];
}

def ExpandAffine : Pass<"ein-expand-affine", "ModuleOp"> {
  let summary = "Turn `affine` ops into `arith`, `memref` and `scf`, without folding any op";
  let dependentDialects = [
    "arith::ArithDialect", "memref::MemRefDialect", "scf::SCFDialect", "vector::VectorDialect"
  ];
}

def ExpandComplex : Pass<"ein-expand-complex", "ModuleOp"> {
  let summary = "Turn complex arithmetic into arithmetic on its parts, without folding it";
  let dependentDialects = ["arith::ArithDialect", "math::MathDialect"];
}

def ExpandArith : Pass<"ein-expand-arith", "ModuleOp"> {
  let summary = "Expand arithmetic on `bf16`, rounding modes, and divisions that round";
  let description = [{
    Each op on `bf16` computes in `f32`, and its result is rounded.
  }];
  let dependentDialects = ["arith::ArithDialect", "math::MathDialect"];
}

def ExpandMath : Pass<"ein-expand-math", "ModuleOp"> {
  let summary = "Turn math functions that LLVM lacks into arithmetic or libm calls";
  let description = [{
    Exponentials, logarithms, `sin`, `cos`, `tanh` and the `erf` of `f32` become
    polynomials, which stay in vector registers. [Arithmetic](semantics.md#arithmetic)
    gives their errors.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "func::FuncDialect", "LLVM::LLVMDialect",
    "scf::SCFDialect", "vector::VectorDialect"
  ];
}

def LowerToLLVM : Pass<"ein-lower-to-llvm", "ModuleOp"> {
  let summary = "Convert every upstream op to the LLVM dialect, for one CPU";
  let description = [{
    Leaves `einrt` ops and `cf.assert` to `--ein-lower-runtime`.
  }];
  let options = [cpuOption];
  let dependentDialects = [
    "arith::ArithDialect", "LLVM::LLVMDialect", "math::MathDialect",
    "memref::MemRefDialect", "scf::SCFDialect", "ub::UBDialect", "vector::VectorDialect"
  ];
}

#endif // EINC_CODEGEN_PASSES_TD
