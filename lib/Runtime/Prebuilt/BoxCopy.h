//===- BoxCopy.h - Copying a strided box of any rank ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_BOXCOPY_H
#define EINC_LIB_RUNTIME_PREBUILT_BOXCOPY_H

#include "Prebuilt/BoundedList.h"
#include "Prebuilt/Kernels.h"

namespace mlir::ein::prebuilt {

/// Copies a box that fits in a cache, as calls of the copy kernel that suits
/// its innermost axes.
class BoxCopy {
public:
  /// An axis of the box, and its strides in the source and the destination.
  struct BoxAxis {
    int64_t size, from, to;
  };

  /// Adds an axis, in any order.
  void addAxis(BoxAxis axis) {
    if (axis.size > 1)
      axes.insertSorted(axis, [](const BoxAxis &x) { return std::abs(x.to); });
  }
  void clear() { axes.clear(); }

  /// Chooses the kernel once all axes are there, and estimates its cycles.
  double plan(int64_t elementBytes, const KernelSet &set);
  /// Must be called between `plan` and `run`.
  void prepare(const KernelSet &set);
  /// Does the job of both for a copy of words, whose rows lie `step` elements
  /// apart. Returns false unless the innermost axis is contiguous and long.
  bool prepare(WordCopy words, int64_t step, const KernelSet &set);
  void run(const char *from, char *to) const;

private:
  /// The most entries in the table of a gather. They take 2 KiB of the
  /// first-level cache, and repay a call many times over.
  static constexpr int64_t kMaxTable = 256;

  void mergeAxes();
  /// Gives the kernel's loops from the second to before `end` the next axes.
  void fillLoops(size_t end);
  void setLoop(size_t loop, BoxAxis axis);
  /// Treats a short contiguous innermost axis as one wider element.
  void widenElements();
  /// How many axes, from the innermost, a gather's table can cover.
  size_t countTableAxes() const;

  /// The axes by rising stride in the destination. `prepare` removes those that
  /// the kernel itself loops over.
  BoundedList<BoxAxis> axes;
  /// The bytes of an element in the source, and in the destination.
  int64_t bytes, writtenBytes;
  Copy copy;
  /// The axis along which the source is contiguous, for a transposition.
  size_t crossAxis;
  KernelFunction *kernel;
  Nest nest;
  std::array<int64_t, kMaxTable> table;
};

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_BOXCOPY_H
