//===- OmittedBackends.cpp - Keeps LLVM's other backends out --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Some of MLIR's passes call these functions, whose own definitions would bring
// every backend into a static link. Einc compiles only for x86-64 and AArch64,
// and `my-opt` then cannot make binaries for a GPU.
//
//===----------------------------------------------------------------------===//

#define EINC_OMIT_BACKEND(NAME)                                                \
  extern "C" void LLVMInitialize##NAME##AsmParser() {}                         \
  extern "C" void LLVMInitialize##NAME##AsmPrinter() {}                        \
  extern "C" void LLVMInitialize##NAME##Target() {}                            \
  extern "C" void LLVMInitialize##NAME##TargetInfo() {}                        \
  extern "C" void LLVMInitialize##NAME##TargetMC() {}

EINC_OMIT_BACKEND(AMDGPU)
EINC_OMIT_BACKEND(ARM)
EINC_OMIT_BACKEND(AVR)
EINC_OMIT_BACKEND(BPF)
EINC_OMIT_BACKEND(Hexagon)
EINC_OMIT_BACKEND(Lanai)
EINC_OMIT_BACKEND(LoongArch)
EINC_OMIT_BACKEND(M68k)
EINC_OMIT_BACKEND(Mips)
EINC_OMIT_BACKEND(MSP430)
EINC_OMIT_BACKEND(NVPTX)
EINC_OMIT_BACKEND(PowerPC)
EINC_OMIT_BACKEND(RISCV)
EINC_OMIT_BACKEND(Sparc)
EINC_OMIT_BACKEND(SPIRV)
EINC_OMIT_BACKEND(SystemZ)
EINC_OMIT_BACKEND(VE)
EINC_OMIT_BACKEND(WebAssembly)
EINC_OMIT_BACKEND(XCore)
EINC_OMIT_BACKEND(Xtensa)
