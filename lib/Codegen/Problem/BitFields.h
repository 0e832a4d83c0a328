//===- BitFields.h - Products with fields of bytes --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A factor may be a *field* of 2 or 4 bits, which the position along some loop
// picks from a byte. One shift and one mask give that field of all bytes of a
// word, so such a factor serves a dot product of bytes.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PROBLEM_BITFIELDS_H
#define EINC_LIB_CODEGEN_PROBLEM_BITFIELDS_H

#include "Problem/Words.h"

namespace mlir::ein::codegen {

/// Whether a sum multiplies signed bytes by fields of bytes.
bool multipliesFields(const Problem &problem);

/// These are `findGrouping` and `groupIntoWords` for such a sum. Its words lie
/// along an inner axis.
std::optional<Grouping> findFieldGrouping(const Problem &problem,
                                          const Machine &machine);
void groupFieldsIntoWords(Problem &problem, const Grouping &grouping,
                          function_ref<bool(Value buffer)> mayReadWords);

/// A word of fields times a word of signed bytes gives two sums of two
/// products. This many of those add up within 16 bits.
constexpr int64_t kStepsInHalves = INT16_MAX / (2 * 15 * 128);

/// Whether the inner sum of a nest is best kept in halves of its lanes, as
/// x86's `pmaddubsw` leaves them. That instruction saturates, but not on
/// fields.
bool addsInHalves(const Sum &sum, int64_t lanes, const Machine &machine);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PROBLEM_BITFIELDS_H
