//===- Passes.td - Passes that generate code ---------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CODEGEN_PASSES_TD
#define EINC_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def EmitKernels : Pass<"ein-emit-kernels", "ModuleOp"> {
  let summary = "Replace linalg ops on buffers with launches of generated kernels";
  let description = [{
    Each op's loops and strides are planned for the CPU, and become a function
    of vector code. An op that no kernel family takes is left as it is.
  }];
  let options = [
    Option<"cpu", "cpu", "std::string", "\"native\"", "CPU to tune for">,
    Option<"threads", "threads", "unsigned", "0",
           "Threads to plan for, or 0 to ask at run time">,
    Option<"remarks", "remarks", "bool", "false", "Describe each plan in a remark">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "complex::ComplexDialect", "einrt::EinRTDialect",
    "func::FuncDialect", "LLVM::LLVMDialect", "math::MathDialect",
    "memref::MemRefDialect", "scf::SCFDialect", "vector::VectorDialect"
  ];
}

def ExpandMath : Pass<"ein-expand-math", "ModuleOp"> {
  let summary = "Turn math functions that LLVM lacks into arithmetic or libm calls";
  let description = [{
    `exp`, `tanh` and `erf` of `f32` and narrower floats become polynomials,
    which stay in vector registers.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "func::FuncDialect", "LLVM::LLVMDialect",
    "vector::VectorDialect"
  ];
}

def LowerToLLVM : Pass<"ein-lower-to-llvm", "ModuleOp"> {
  let summary = "Convert every upstream op to the LLVM dialect, for one CPU";
  let description = [{
    Leaves `einrt` ops and `cf.assert` to `--ein-lower-runtime`.
  }];
  let options = [
    Option<"cpu", "cpu", "std::string", "\"native\"", "CPU to tune for">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "LLVM::LLVMDialect", "math::MathDialect",
    "memref::MemRefDialect", "scf::SCFDialect", "ub::UBDialect", "vector::VectorDialect"
  ];
}

#endif // EINC_CODEGEN_PASSES_TD
