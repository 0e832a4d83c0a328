//===- Kernels.h - The prebuilt kernels for this CPU ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_PREBUILT_KERNELS_H
#define EINC_LIB_RUNTIME_PREBUILT_KERNELS_H

#include "Catalog/KernelCatalog.h"

namespace mlir::ein::prebuilt {

struct KernelSet {
  /// The name that `EINC_KERNELS` may give.
  const char *name;
  /// This is null in a set that only serves to explain plans.
  KernelFunction *const *table;
  /// The machine, with only the extensions that these kernels use.
  Machine machine;
  /// The set's dot products that the whole machine can run, the fastest first.
  std::vector<const Update *> dots;
  /// The forms for real elements, and for complex ones.
  std::array<Forms, 2> forms = {getForms(false, machine.registers),
                                getForms(true, machine.registers)};

  const Forms &getFormsFor(Element element) const {
    return forms[getInfo(element).kind == 'c'];
  }
  /// The kernel of a form, which is a product or a reduction.
  KernelFunction *getSum(size_t form, Element element, Semiring semiring,
                         bool isScaled) const {
    return table[getSumIndex(form, getFormsFor(element)[form], element,
                             semiring, isScaled)];
  }
};

/// The widest set that the CPU can run, or the one that `EINC_KERNELS` names.
const Result<KernelSet> &getKernelSet();

/// The set that a machine would use. It serves to plan, but cannot run.
KernelSet describeKernelSet(const Machine &machine);

} // namespace mlir::ein::prebuilt

#endif // EINC_LIB_RUNTIME_PREBUILT_KERNELS_H
