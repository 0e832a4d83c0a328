//===- Shuffles.cpp - Moving lanes within registers -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Shuffles.h"
#include "Dialect/Ein/EinOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Value codegen::splat(KernelBuilder &builder, Value scalar, int64_t width) {
  return vector::BroadcastOp::create(
      builder, VectorType::get(width, scalar.getType()), scalar);
}

Value codegen::splat(KernelBuilder &builder, TypedAttr scalar, int64_t width) {
  return builder.getConstant(DenseElementsAttr::get(
      VectorType::get(width, scalar.getType()), Attribute(scalar)));
}

Value codegen::shuffle(KernelBuilder &builder, Value lhs, Value rhs,
                       int64_t width, function_ref<int64_t(int64_t)> pick) {
  return vector::ShuffleOp::create(builder, lhs, rhs,
                                   llvm::map_to_vector(llvm::seq(width), pick));
}

/// The bytes of the parts of an x86 vector, within which its shuffles of 8-bit
/// and 16-bit elements stay.
constexpr int64_t kSegmentBytes = 16;

/// Shuffles elements that are narrower than 32 bits across the segments of a
/// vector. LLVM 22 never ends its own lowering of some such shuffles: see
/// https://github.com/llvm/llvm-project/issues/224266. So each round here moves
/// whole words to the segments that need them, and then picks elements within
/// the segments. A fence keeps LLVM from joining the two again.
static Value shuffleByWords(KernelBuilder &builder, Value source,
                            ArrayRef<int64_t> picks) {
  constexpr int64_t kBytesPerWord = 4,
                    kWordsPerSegment = kSegmentBytes / kBytesPerWord;
  auto type = cast<VectorType>(source.getType());
  int64_t width = llvm::size(picks),
          perWord = kBytesPerWord / getElementBytes(type.getElementType()),
          perSegment = perWord * kWordsPerSegment;
  // The fence takes only floats.
  Value words = LLVM::BitcastOp::create(
      builder,
      VectorType::get(type.getNumElements() / perWord, builder.getF32Type()),
      source);

  // Each segment lists the words that it needs, and each lane has its word's
  // rank in that list.
  SmallVector<AxisSizes> needed(width / perSegment);
  AxisSizes ranks;
  for (auto [lane, pick] : llvm::enumerate(picks)) {
    AxisSizes &list = needed[lane / perSegment];
    ranks.push_back(llvm::find(list, pick / perWord) - list.begin());
    if (ranks.back() == llvm::size(list))
      list.push_back(pick / perWord);
  }
  Value result;
  for (int64_t first = 0; first <= *llvm::max_element(ranks);
       first += kWordsPerSegment) {
    Value moved =
        shuffle(builder, words, words, width / perWord, [&](int64_t word) {
          const AxisSizes &list = needed[word / kWordsPerSegment];
          int64_t rank = first + word % kWordsPerSegment;
          return rank < llvm::size(list) ? list[rank] : list.back();
        });
    moved =
        LLVM::CallIntrinsicOp::create(
            builder, moved.getType(),
            builder.getStringAttr("llvm.arithmetic.fence"), ValueRange(moved))
            .getResult(0);
    moved = LLVM::BitcastOp::create(
        builder, VectorType::get(width, type.getElementType()), moved);
    result = shuffle(builder, moved, result ? result : moved, width,
                     [&](int64_t lane) {
                       int64_t word = ranks[lane] - first;
                       if (word < 0 || word >= kWordsPerSegment)
                         return width + lane;
                       return lane / perSegment * perSegment + word * perWord +
                              picks[lane] % perWord;
                     });
  }
  return result;
}

Value codegen::pickElements(KernelBuilder &builder, Value source,
                            ArrayRef<int64_t> picks) {
  int64_t width = llvm::size(picks),
          bytes = getElementBytes(getElementTypeOrSelf(source));
  // LLVM has good instructions for a constant stride, such as a truncation.
  bool isStrided = llvm::all_of(llvm::seq(width), [&](int64_t lane) {
    return picks[lane] ==
           picks.front() + lane * (picks[1 % width] - picks.front());
  });
  if (bytes < 4 && width * bytes > kSegmentBytes && !isStrided)
    return shuffleByWords(builder, source, picks);
  return shuffle(builder, source, source, width,
                 [&](int64_t lane) { return picks[lane]; });
}
