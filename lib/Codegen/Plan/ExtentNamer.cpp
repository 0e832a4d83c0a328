//===- ExtentNamer.cpp - Short names for extents --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/ExtentNamer.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Extent ExtentNamer::let(Extent extent, int64_t least) {
  Interval range = pool.getRange(extent);
  range.lower = std::max(range.lower, least);
  if (extent.getConstant())
    return extent;
  if (range.lower >= range.upper)
    return constant(range.lower);
  Extent symbol = pool.symbol(range, extent.estimate());
  define(pool.getNumAtoms() - 1, extent);
  return symbol;
}

AxisSizes ExtentNamer::getValues(Extent extent) const {
  ArrayRef<Summand> terms = extent.getPolynomial().getTerms();
  if (terms.size() != 1)
    return AxisSizes(terms.empty() ? 1 : 0, 0);
  AxisSizes values{terms.front().coefficient};
  for (AtomId factor : terms.front().factors) {
    auto known = knownValues.find(pool.getAtomExtent(factor));
    if (known == knownValues.end())
      return {};
    for (int64_t value : std::exchange(values, {}))
      for (int64_t other : known->second)
        if (!llvm::is_contained(values, value * other))
          values.push_back(value * other);
  }
  return values;
}
