//===- Overlap.cpp - Which buffers of a call may be one -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Programs/Overlap.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// The addresses from `first` up to `end`.
struct AddressRange {
  AddressRange(const EincBuffer &buffer, const TensorSpec &type)
      : first(reinterpret_cast<uintptr_t>(buffer.data)) {
    uintptr_t bytes = getInfo(type.element).bytes;
    // Extents that the program rejects must not be taken for an overlap.
    for (auto [axis, size] : llvm::enumerate(type.shape))
      bytes *= size == kAnySize || size == buffer.shape[axis]
                   ? std::max<int64_t>(buffer.shape[axis], 0)
                   : 0;
    end = first + bytes;
  }

  bool overlaps(const AddressRange &other) const {
    return std::max(first, other.first) < std::min(end, other.end);
  }

  uintptr_t first, end;
};
} // namespace

MaybeError ein::checkOverlap(const Signature &signature,
                             const EincBuffer *arguments,
                             const EincBuffer *results) {
  size_t numArguments = signature.arguments.size();
  std::vector<AddressRange> taken;
  taken.reserve(numArguments + signature.results.size());
  for (auto [index, type] : llvm::enumerate(signature.arguments))
    taken.emplace_back(arguments[index], type);
  for (auto [index, type] : llvm::enumerate(signature.results)) {
    const EincBuffer &result = results[index];
    AddressRange range(result, type);
    for (size_t other = 0; other < taken.size(); ++other) {
      if (!range.overlaps(taken[other]))
        continue;
      if (other >= numArguments)
        return invalid("result ", index, " overlaps result ",
                       other - numArguments);
      if (type.updates != static_cast<int64_t>(other))
        return invalid("result ", index, " overlaps argument ", other,
                       ", which it does not update in place");
      if (result.data != arguments[other].data ||
          !std::equal(result.shape, result.shape + type.shape.size(),
                      arguments[other].shape))
        return invalid("result ", index, " overlaps argument ", other,
                       ", but has another start or shape");
    }
    taken.push_back(range);
  }
  return std::nullopt;
}

bool ein::keepsUpdates(const Signature &general, const Signature &special) {
  for (auto [wanted, result] : llvm::zip(general.results, special.results)) {
    if (wanted.updates < 0 || result.updates == wanted.updates)
      continue;
    const TensorSpec &argument = special.arguments[wanted.updates];
    if (!argument.isStatic() || result.admits(argument.shape))
      return false;
  }
  return true;
}
