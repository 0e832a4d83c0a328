//===- Common.h - What the files of the C API share -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CAPI_COMMON_H
#define EINC_LIB_CAPI_COMMON_H

#include "Protocol/Signature.h"
#include "Runtime/Pool.h"
#include "einc/einc.h"

struct EincError : mlir::ein::Error {};

namespace mlir::ein::capi {

/// The error that stands for one which there was no memory to describe.
EincError *getOutOfMemory();

/// Runs the body of a function of the API, and returns its error.
template <typename Body>
EincError *guard(Body body) {
  try {
    MaybeError error = body();
    return error ? new EincError{std::move(*error)} : nullptr;
  } catch (const std::bad_alloc &) {
    return getOutOfMemory();
  }
}

/// The number of threads that an option asks for, where 0 is the default.
inline Result<unsigned> getThreads(int64_t asked) {
  if (asked < 0 || asked > EINC_MAX_THREADS)
    return invalid("threads must be from 0 to ", int(EINC_MAX_THREADS));
  return static_cast<unsigned>(asked ? asked : eincGetDefaultThreads());
}

} // namespace mlir::ein::capi

#endif // EINC_LIB_CAPI_COMMON_H
