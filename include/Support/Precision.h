//===- Precision.h - How exact products are ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_PRECISION_H
#define EINC_SUPPORT_PRECISION_H

#include "Support/Element.h"
#include "Support/Error.h"

namespace mlir::ein {

/// A program's *precision* is the element to which its products and
/// convolutions of `f32` round their factors. This finds one by its name.
inline Result<Element> parsePrecision(std::string_view name) {
  for (Element element : {Element::F32, Element::BF16})
    if (name == getInfo(element).name)
      return element;
  return invalid("the precision must be 'f32' or 'bf16', not '", name, "'");
}

} // namespace mlir::ein

#endif // EINC_SUPPORT_PRECISION_H
