/*===- dialect.h - The dialect and passes for MLIR's C API --------*- C -*-===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
|*===----------------------------------------------------------------------===*|
|*
|* Registers the `ein` dialect and the passes with a program that uses MLIR
|* through its C API. These functions are in the library `Einc::Compiler`.
|*
\*===----------------------------------------------------------------------===*/

#ifndef EINC_DIALECT_H
#define EINC_DIALECT_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Declares `mlirGetDialectHandle__ein__`. Its handle also registers the `einrt`
 * dialect, and the interfaces that the passes need on upstream's ops. */
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Ein, ein);

/* Registers all passes and pipelines under the names that `my-opt` has for
 * them. A second call does nothing. */
MLIR_CAPI_EXPORTED void mlirRegisterEinPasses(void);

#ifdef __cplusplus
}
#endif

#endif /* EINC_DIALECT_H */
