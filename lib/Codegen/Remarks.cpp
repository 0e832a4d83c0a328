//===- Remarks.cpp - Remarks that describe kernels ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Remarks.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

/// The key of the description in a dictionary among the remark's metadata.
constexpr llvm::StringLiteral kKernelKey = "kernel";

void ein::emitKernelRemark(Location loc, StringRef description) {
  Builder builder(loc.getContext());
  InFlightDiagnostic remark = emitRemark(loc, "kernel: ") << description;
  remark.getUnderlyingDiagnostic()->getMetadata().emplace_back(
      builder.getDictionaryAttr(builder.getNamedAttr(
          kKernelKey, builder.getStringAttr(description))));
}

std::optional<StringRef> ein::getKernelDescription(Diagnostic &diagnostic) {
  for (const DiagnosticArgument &item : diagnostic.getMetadata())
    if (item.getKind() == DiagnosticArgument::DiagnosticArgumentKind::Attribute)
      if (auto fields = dyn_cast<DictionaryAttr>(item.getAsAttribute()))
        if (auto description = fields.getAs<StringAttr>(kKernelKey))
          return description.getValue();
  return std::nullopt;
}
