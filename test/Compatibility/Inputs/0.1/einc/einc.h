/*===- einc.h - The C API of the compiler -------------------------*- C -*-===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
|*===----------------------------------------------------------------------===*|
|*
|* Compiles programs and runs them in this process. A function that can fail
|* returns null, or an error that the caller must free. Any function may be
|* called from any thread, also on one executable at once.
|*
\*===----------------------------------------------------------------------===*/

#ifndef EINC_EINC_H
#define EINC_EINC_H

#include "einc/abi.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct EincError EincError;
typedef struct EincExecutable EincExecutable;

typedef enum EincElement {
  EINC_I1, /* One byte. */
  EINC_I8,
  EINC_I16,
  EINC_I32,
  EINC_I64,
  EINC_F16,
  EINC_BF16,
  EINC_F32,
  EINC_F64,
  EINC_COMPLEX_F32,
  EINC_COMPLEX_F64
} EincElement;

typedef struct EincType {
  EincElement element;
  size_t rank;
  /* -1 stands for an extent that only a call tells. */
  const int64_t *shape;
} EincType;

/* Zero is the default of each field. */
typedef struct EincOptions {
  /* The function to compile. By default `main`, or the only public one. */
  const char *entry;
  /* The most threads to use. By default EINC_NUM_THREADS, or all cores. */
  int64_t threads;
  /* Bytes that an einsum's intermediates should stay within. */
  int64_t memory_limit;
  /* None, or a type for each argument that is sharper than the declared one. */
  const EincType *arguments;
  size_t num_arguments;
  void *reserved[4];
} EincOptions;

/* Compiles MLIR text or bytecode. Errors call it `name`. Options may be null.
 */
EincError *eincCompile(const char *source, size_t size, const char *name,
                       const EincOptions *options, EincExecutable **executable);
/* The same for a file, which may also be an ONNX model. */
EincError *eincCompileFile(const char *path, const EincOptions *options,
                           EincExecutable **executable);
void eincExecutableFree(EincExecutable *executable);

/* The types live as long as the executable. */
const EincType *eincGetArguments(const EincExecutable *executable,
                                 size_t *count);
const EincType *eincGetResults(const EincExecutable *executable, size_t *count);

/* Checks the arguments, and writes the shape of each result. */
EincError *eincQuery(const EincExecutable *executable,
                     const EincBuffer *arguments, const EincBuffer *results);
/* Fills the results, which must have those shapes and overlap nothing. */
EincError *eincRun(const EincExecutable *executable,
                   const EincBuffer *arguments, const EincBuffer *results);

/* `FILE:LINE:COL: error: ...`. It lives as long as the error. */
const char *eincErrorMessage(const EincError *error);
void eincErrorFree(EincError *error);

#ifdef __cplusplus
}
#endif

#endif /* EINC_EINC_H */
