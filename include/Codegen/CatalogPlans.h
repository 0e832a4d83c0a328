//===- CatalogPlans.h - The plans of the prebuilt kernels -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A prebuilt kernel's plan follows from its entry in the catalog, without a
// search. It has one block on one thread, since the runtime does the blocking.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CODEGEN_CATALOGPLANS_H
#define EINC_CODEGEN_CATALOGPLANS_H

#include "Catalog/KernelCatalog.h"
#include "Dialect/EinRT/EinRTOps.h"

namespace mlir::ein::prebuilt {

einrt::PlanAttr planForm(MLIRContext *context, const Form &form,
                         Element element, Registers registers);
einrt::PlanAttr planCopy(MLIRContext *context, Copy copy, Element element,
                         Registers registers);
einrt::PlanAttr planConversion(MLIRContext *context, Element from, Element to,
                               Registers registers);

} // namespace mlir::ein::prebuilt

#endif // EINC_CODEGEN_CATALOGPLANS_H
