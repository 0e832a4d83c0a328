//===- Bitcode.h - C code that the compiler carries -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_BITCODE_H
#define EINC_SUPPORT_BITCODE_H

/// Puts a file of bitcode between the symbols `NAMEStart` and `NAMEEnd`.
#define EINC_EMBED_BITCODE(NAME, PATH)                                         \
  extern "C" const char NAME##Start[], NAME##End[];                            \
  asm(".pushsection .rodata\n.balign 8\n" #NAME "Start: .incbin \"" PATH       \
      "\"\n" #NAME "End: .popsection")

#endif // EINC_SUPPORT_BITCODE_H
