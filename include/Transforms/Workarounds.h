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

/// Reports a view of a buffer that upstream cannot lower correctly.
LogicalResult checkBufferView(Operation *op);

/// Keeps the patterns of `linalg.generic` in a set away from the ops that they
/// would miscompile.
void guardGenericPatterns(RewritePatternSet &patterns);

/// Makes each `linalg` op or masked `vector.transfer_write` that writes only a
/// part of its destination count as reading it. Call it right before
/// bufferization, with no cleanup between.
void readOldElements(Operation *root);

/// Gives each use of a `tensor.empty` one of its own. Call it after the last
/// CSE on IR that is left to upstream's bufferization.
void separateDestinations(Operation *root);

/// Takes the operands that can have no elements out of each `tensor.concat` and
/// `tensor.pad`. Call it on IR that is left to upstream's bufferization.
void dropEmptyParts(Operation *root);

/// Erases the copies into empty parts of buffers. Call it after bufferization.
void eraseEmptyCopies(Operation *root);

/// Replaces each `scf.index_switch` with nested `scf.if` ops. Call it before
/// bufferization.
void replaceSwitches(Operation *root);

/// Whether upstream's conversion of this TOSA op searches for a maximum or a
/// minimum, and starts from the largest finite number.
bool startsFromFiniteSeed(Operation *op);

/// Runs `convert`, which must convert only such ops, and makes the searches
/// that it creates start from an infinity, or from a NaN if they ignore NaNs.
LogicalResult convertWithInfiniteSeeds(Operation *root,
                                       function_ref<LogicalResult()> convert);

/// Makes each conversion of integer scalars or vectors to `bf16` right even if
/// it goes through `f32`.
void roundIntegersOnce(Operation *root);

/// Expands each `arith.truncf` of scalars or vectors that names a rounding
/// mode into ops that round to nearest.
void expandRoundingModes(Operation *root);

/// Adds the expansions of `math.clampf` and of `math.round`.
void populateSoundMathPatterns(RewritePatternSet &patterns);

/// Gives the result of each `math.erf` the sign of its operand. Call it before
/// upstream's polynomial replaces the op.
void keepSignOfErf(Operation *root);

/// Removes the promises of no unsigned overflow from ops of the LLVM dialect.
void allowNegativeOffsets(Operation *root);

/// Gives the masked loads and stores of the LLVM dialect forms in which LLVM's
/// back end touches only the bytes of their active lanes. Call it for AVX-512
/// alone: AArch64's quick instruction selector may never finish on these forms.
void confineMaskedAccesses(Operation *root);

} // namespace mlir::ein

#endif // EINC_TRANSFORMS_WORKAROUNDS_H
