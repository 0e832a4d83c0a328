//===- EquationAttr.cpp - An equation that is parsed once -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Ein/EinOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ein;

struct ein::detail::EquationAttrStorage : AttributeStorage {
  using KeyTy = StringRef;

  explicit EquationAttrStorage(StringRef text)
      : text(text), subscripts(Subscripts::parse(text)) {}
  bool operator==(StringRef key) const { return text == key; }
  static EquationAttrStorage *construct(AttributeStorageAllocator &allocator,
                                        StringRef key) {
    return new (allocator.allocate<EquationAttrStorage>())
        EquationAttrStorage(allocator.copyInto(key));
  }

  StringRef text;
  Result<Subscripts> subscripts;
};

#define GET_ATTRDEF_CLASSES
#include "Dialect/Ein/EinOpsAttrs.cpp.inc"

void EinDialect::registerAttributes() { addAttributes<EquationAttr>(); }

StringRef EquationAttr::getText() const { return getImpl()->text; }

const Result<Subscripts> &EquationAttr::getSubscripts() const {
  return getImpl()->subscripts;
}

EquationAttr EquationAttr::convert(Attribute stored) {
  auto text = dyn_cast<StringAttr>(stored);
  return text ? get(stored.getContext(), text.getValue())
              : cast<EquationAttr>(stored);
}
