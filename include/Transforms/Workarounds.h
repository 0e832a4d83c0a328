//===- Workarounds.h - Ways around upstream's faults ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `--ein-avoid-upstream-faults` applies the workarounds that suit a program on
// tensors. The lowerings call the others, which are declared here, right beside
// the faulty code.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_TRANSFORMS_WORKAROUNDS_H
#define EINC_TRANSFORMS_WORKAROUNDS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::ein {

/// Adds the patterns that must run before upstream's patterns of slices.
void populateSliceGuards(RewritePatternSet &patterns);

/// Whether an op is a view of a buffer that upstream cannot lower correctly.
bool isMisreadView(Operation *op);

/// Erases the copies into empty parts of buffers. Call it after bufferization.
void eraseEmptyCopies(Operation *root);

/// Replaces each `scf.index_switch` with nested `scf.if` ops. Call it before
/// bufferization.
void replaceSwitches(Operation *root);

/// Whether upstream's conversion of this TOSA op searches for a maximum or a
/// minimum, and starts from the largest finite number.
bool startsFromFiniteSeed(Operation *op);

/// Runs `convert`, which must convert only such ops, and makes the searches
/// that it creates start from an infinity.
LogicalResult convertWithInfiniteSeeds(Operation *root,
                                       function_ref<LogicalResult()> convert);

/// Expands each `arith.truncf` of scalars or vectors that names a rounding
/// mode into ops that round to nearest.
void expandRoundingModes(Operation *root);

/// Adds the expansions of `math.clampf` and of powers with constant exponents.
void populateSoundMathPatterns(RewritePatternSet &patterns);

/// Gives the result of each `math.erf` the sign of its operand. Call it before
/// upstream's polynomial replaces the op.
void keepSignOfErf(Operation *root);

/// Removes the promises of no unsigned overflow from ops of the LLVM dialect.
void allowNegativeOffsets(Operation *root);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_WORKAROUNDS_H
