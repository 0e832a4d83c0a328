//===- Errors.cpp - The errors of the C API -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common.h"

using namespace mlir::ein;

static_assert(static_cast<int>(Element::U64) == EINC_U64 &&
              static_cast<int>(ErrorKind::TimedOut) == EINC_TIMED_OUT);

static EincError outOfMemory{{ErrorKind::OutOfMemory, "out of memory"}};

EincError *capi::getOutOfMemory() { return &outOfMemory; }

EincErrorKind eincErrorKind(const EincError *error) {
  return static_cast<EincErrorKind>(error->kind);
}

const char *eincErrorMessage(const EincError *error) {
  return error->message.c_str();
}

void eincErrorFree(EincError *error) {
  if (error != &outOfMemory)
    delete error;
}
