//===- Family.h - Kinds of kernel -------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A family is all that the passes know about one kind of kernel: how it is
// recognized, which plans it may have, and how a plan becomes code. To add
// one, implement `KernelFamily` in a file here and list it in `Family.cpp`.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_FAMILIES_FAMILY_H
#define EINC_LIB_CODEGEN_FAMILIES_FAMILY_H

#include "Emit/KernelBuilder.h"
#include "Plan/Fields.h"
#include "Problem/Kernel.h"
#include "Problem/MatchedNest.h"
#include "Search/SearchOptions.h"

namespace mlir::ein::codegen {

/// A plan that has been read from its attribute, and is valid for its kernel.
class CheckedPlan {
public:
  virtual ~CheckedPlan() = default;

  /// Writes the plan's fields.
  virtual void mapFields(Fields &fields) = 0;
  /// Emits the kernel. It must have the nests that the plan was checked for,
  /// but may have other buffers, and more static sizes.
  virtual void emit(KernelBuilder &builder, const Kernel &kernel) const = 0;
  /// Whether the plan is one launch on one thread, and so can be part of a
  /// task.
  virtual bool isSerial() const = 0;
  /// The plan in words, as one line for each nest that it runs.
  virtual SmallVector<std::string> describe() const = 0;
};

/// The fields of a plan attribute, and their estimated time.
using Candidate = Priced<DictionaryAttr>;

class KernelFamily {
public:
  virtual ~KernelFamily() = default;

  /// The name in plan attributes, which also names the family's kernels.
  virtual StringRef getName() const = 0;
  virtual bool recognizes(const Kernel &kernel) const = 0;
  /// Lets a family form a kernel of several nests from a prefix of `steps`,
  /// with one nest for each step that it takes. Returns nothing if it takes
  /// none.
  virtual std::optional<Kernel> join(ArrayRef<MatchedNest> steps,
                                     const SearchOptions &options) const {
    return std::nullopt;
  }
  /// Plans for a kernel that the family recognizes. The first is the best, and
  /// must be valid.
  virtual SmallVector<Candidate>
  findPlans(const Kernel &kernel, const SearchOptions &options) const = 0;
  /// Lists axes of the kernel's one nest, each with the extent up to which the
  /// best plan would leave much of its register tile idle.
  /// `--ein-version-kernels` clones the kernel for such extents.
  virtual SmallVector<std::pair<Axis, int64_t>>
  findWastefulExtents(const Kernel &kernel,
                      const SearchOptions &options) const {
    return {};
  }
  /// Reads a plan's fields. Returns null, and tells the checker why, if they
  /// are not valid for the kernel, which must outlive the result.
  virtual std::unique_ptr<CheckedPlan> check(const Kernel &kernel,
                                             DictionaryAttr fields,
                                             Checker &checker) const = 0;
};

/// Returns every family, the more specific ones first.
ArrayRef<const KernelFamily *> getFamilies();

/// The first family that recognizes a kernel, or null.
const KernelFamily *findFamily(const Kernel &kernel);

/// The valid ones among the plans that a kernel's family finds, each once, and
/// no more than the options ask for.
SmallVector<Candidate> findDistinctPlans(const Kernel &kernel,
                                         const SearchOptions &options);

/// Checks a plan with the family that it names.
std::unique_ptr<CheckedPlan> checkPlan(const Kernel &kernel,
                                       einrt::PlanAttr plan, Checker &checker);

/// The same for a kernel op's own plan, with an error at the op if it fails.
std::unique_ptr<CheckedPlan> checkPlan(const Kernel &kernel,
                                       einrt::KernelOp op);

/// Each of these is defined in the file of its family.
const KernelFamily &getChainFamily();
const KernelFamily &getElementwiseFamily();
const KernelFamily &getProductFamily();
const KernelFamily &getReductionFamily();

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_FAMILIES_FAMILY_H
