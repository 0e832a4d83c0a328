/*===- einc.h - The C API of the compiler -------------------------*- C -*-===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
|*===----------------------------------------------------------------------===*|
|*
|* Runs einsums and compiled programs in this process. The compiler is a child
|* process. A function that can fail returns null, or an error that the caller
|* must free. Any function may be called from any thread, also on one executable
|* at once.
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
  EINC_COMPLEX_F64,
  /* A program has these where it marks an argument or a result as unsigned. */
  EINC_U8,
  EINC_U16,
  EINC_U32,
  EINC_U64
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
  /* The most threads to use. By default EINC_NUM_THREADS, OMP_NUM_THREADS, or
     the cores that the process may use. */
  int64_t threads;
  /* Bytes that an einsum's intermediates should stay within. */
  int64_t memory_limit;
  /* None, or a type for each argument that is sharper than the declared one. */
  const EincType *arguments;
  size_t num_arguments;
  /* "bf16" has products and convolutions of f32 round their factors to that
     type. Null stands for "f32", which keeps them exact. */
  const char *precision;
  void *reserved[3];
} EincOptions;

/* Compiles MLIR text or bytecode, or an ONNX model. Errors call it `name`.
   Options may be null. */
EincError *eincCompile(const char *source, size_t size, const char *name,
                       const EincOptions *options, EincExecutable **executable);
/* The same for a file of any name. Only so can a model have external data. */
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
/* Fills the results, which must have those shapes. One that updates an argument
   may be that very buffer. Any other overlap is an error. */
EincError *eincRun(const EincExecutable *executable,
                   const EincBuffer *arguments, const EincBuffer *results);
/* Writes the shape of each result, has `allocate` set their data, and fills
   them. Where those shapes depend on data, a query and a run would both compute
   it, but this does so once. */
EincError *eincRunAllocating(const EincExecutable *executable,
                             const EincBuffer *arguments, EincBuffer *results,
                             EincAllocateResults *allocate, void *context);

typedef struct EincArray {
  /* The element whose indices are all 0. */
  void *data;
  EincElement element;
  size_t rank;
  const int64_t *shape;
  /* In bytes, and of any sign. Null stands for row-major. */
  const int64_t *strides;
} EincArray;

/* Zero is the default of each field. */
typedef struct EincEinsumOptions {
  /* Each points to one number, or for a complex einsum to its two parts. They
     are 1 and 0 by default. */
  const double *alpha, *beta;
  /* As in `EincOptions`. */
  int64_t threads;
  /* The most elements of an intermediate. If that would take over 100 times the
     work, it is exceeded with a warning on stderr. */
  int64_t max_elements;
  /* "max_plus", "min_plus" or "log", with which `alpha` must be 1 and `beta`
     0. Null stands for sums of products. */
  const char *semiring;
  void *reserved[3];
} EincEinsumOptions;

/* Stores `alpha * einsum + beta * out`, computed in the element type of `out`,
   to which the operands are converted. `out` may overlap them. Options may be
   null. */
EincError *eincEinsum(const char *subscripts, const EincArray *operands,
                      size_t count, const EincArray *out,
                      const EincEinsumOptions *options);

/* Chooses when einsums are compiled: "background", "wait" or "never". The
   default is EINC_COMPILE, or else the first. */
EincError *eincSetCompilePolicy(const char *name);

typedef enum EincErrorKind {
  /* The program, the equation or an argument is at fault. */
  EINC_INVALID,
  /* The program compiles only with sharper types for its arguments. */
  EINC_NEEDS_SHAPES,
  EINC_OUT_OF_MEMORY,
  /* The compiler could not be started, or died. */
  EINC_COMPILER_FAILED,
  /* The compiler was stopped at its deadline. */
  EINC_TIMED_OUT
} EincErrorKind;

EincErrorKind eincErrorKind(const EincError *error);
/* `FILE:LINE:COL: error: ...` for a program. It lives as long as the error. */
const char *eincErrorMessage(const EincError *error);
void eincErrorFree(EincError *error);

#ifdef __cplusplus
}
#endif

#endif /* EINC_EINC_H */
