//===- NoGPUBackends.cpp - Keeps LLVM's GPU backends out ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// MLIR's GPU dialects call these functions, whose own definitions would bring
// three whole backends into a static link. `my-opt` then cannot make binaries
// for a GPU.
//
//===----------------------------------------------------------------------===//

#define EINC_OMIT_BACKEND(NAME)                                                \
  extern "C" void LLVMInitialize##NAME##AsmParser() {}                         \
  extern "C" void LLVMInitialize##NAME##AsmPrinter() {}                        \
  extern "C" void LLVMInitialize##NAME##Target() {}                            \
  extern "C" void LLVMInitialize##NAME##TargetInfo() {}                        \
  extern "C" void LLVMInitialize##NAME##TargetMC() {}

EINC_OMIT_BACKEND(AMDGPU)
EINC_OMIT_BACKEND(NVPTX)
EINC_OMIT_BACKEND(SPIRV)
