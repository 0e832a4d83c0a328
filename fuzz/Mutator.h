//===- Mutator.h - What the importers' mutators share -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Few changes of bytes leave a model or a list of operations readable. So these
// fuzzers mostly parse their input, change one entry, and write it out again.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_FUZZ_MUTATOR_H
#define EINC_FUZZ_MUTATOR_H

#include "llvm/ADT/StringExtras.h"

#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

namespace mlir::ein {

class Mutator {
public:
  explicit Mutator(unsigned seed) : engine(seed) {}

  /// Changes an input in place, and returns its new size. `rewrite` gives the
  /// changed input, or an empty string if it cannot parse it.
  size_t run(uint8_t *data, size_t size, size_t maxSize,
             llvm::function_ref<std::string(llvm::StringRef)> rewrite) {
    // The rest of the changes are libFuzzer's own, which exercise the parser.
    std::string changed =
        oneIn(8) ? "" : rewrite(llvm::toStringRef(llvm::ArrayRef(data, size)));
    if (changed.empty() || changed.size() > maxSize)
      return LLVMFuzzerMutate(data, size, maxSize);
    llvm::copy(changed, data);
    return changed.size();
  }

  size_t below(size_t count) { return engine() % count; }
  bool oneIn(size_t count) { return below(count) == 0; }
  template <typename Range>
  auto pick(const Range &range) {
    return range[below(std::size(range))];
  }

  /// Small integers are axes, extents, and the codes of element types. The
  /// others lie beside a power of 2, where arithmetic overflows.
  int64_t drawInteger() {
    constexpr int kExponents[] = {4, 6, 16, 31, 32, 62, 63};
    if (!oneIn(3))
      return static_cast<int64_t>(below(oneIn(2) ? 6 : 26)) - 2;
    uint64_t bits = (uint64_t(1) << pick(kExponents)) + below(3) - 1;
    return static_cast<int64_t>(oneIn(4) ? -bits : bits);
  }

  float drawFloat() {
    constexpr float kSpecial[] = {0.5, 1e-30, 1e30, INFINITY, -INFINITY, NAN};
    return oneIn(2) ? pick(kSpecial) : static_cast<float>(drawInteger());
  }

private:
  std::mt19937 engine;
};

} // namespace mlir::ein

#endif // EINC_FUZZ_MUTATOR_H
