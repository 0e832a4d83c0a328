//===- Update.h - The instructions of micro-kernels -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The micro-kernel of a product repeats one instruction, its *update*, which
// multiplies two vectors and adds the result to an accumulator. One table
// describes all updates to the dialect, the prebuilt catalog and both planners.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_MACHINE_UPDATE_H
#define EINC_MACHINE_UPDATE_H

#include "Support/Semiring.h"

#include <optional>

namespace mlir::ein {

enum class Architecture : uint8_t { X86_64, AArch64 };

/// What an update computes, whichever instruction does it.
struct Arithmetic {
  /// The elements of the two factors and of the accumulator. A factor that is
  /// narrower than the accumulator is sign-extended, unless it is unsigned.
  Element lhs, rhs, total;
  Semiring semiring = Semiring::PlusTimes;

  /// The multiply-add of a semiring, all in one real element type.
  static Arithmetic of(Element element,
                       Semiring semiring = Semiring::PlusTimes) {
    return {element, element, element, semiring};
  }
  /// The same arithmetic with its factors in the other order.
  Arithmetic swapped() const { return {rhs, lhs, total, semiring}; }

  bool operator==(const Arithmetic &other) const {
    return lhs == other.lhs && rhs == other.rhs && total == other.total &&
           semiring == other.semiring;
  }
};

/// One instruction of a micro-kernel, or a short sequence that stands for one.
/// A product of complex numbers takes four updates of their parts.
struct Update {
  /// The name by which `einrt.sum` refers to it. Rows may share a name if they
  /// differ only in the accumulator's type, or in the feature that they need.
  std::string_view name;
  /// The architecture that has it, and LLVM's name for the CPU feature that it
  /// needs. A portable update has neither.
  std::optional<Architecture> architecture;
  std::string_view feature;
  Arithmetic arithmetic;
  /// The bytes of the widest vector that it takes with that feature, or 0 if it
  /// is portable.
  int64_t vectorBytes;
  /// The successive terms that it adds to each lane. If there are several, a
  /// lane of a factor is a *word* that holds that many narrow elements.
  int64_t depth;
  /// The cycles between two independent updates of a whole vector.
  double cycles;

  /// Whether it computes this, with the factors in either order.
  bool computes(const Arithmetic &wanted) const {
    return arithmetic == wanted || arithmetic == wanted.swapped();
  }
};

/// The updates of all CPUs. Those with the same arithmetic take their factors
/// in the same order. The faster of them come first, and the last is portable.
/// `Machine` knows which a CPU has.
ArrayRef<Update> getAllUpdates();

/// The first update with this name and accumulator, or null.
const Update *findNamedUpdate(std::string_view name, Element total);

/// The update that computes this on every CPU, or null.
const Update *findPortableUpdate(const Arithmetic &arithmetic);

} // namespace mlir::ein

#endif // EINC_MACHINE_UPDATE_H
