//===- ShapeRule.cpp - The extents of an einsum's labels ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Algebra/ShapeRule.h"
#include "NumberChecker.h"

using namespace mlir;
using namespace mlir::ein;

Result<LabelExtents> ein::findExtents(ArrayRef<Labels> inputs,
                                      ArrayRef<ArrayRef<int64_t>> shapes) {
  LabelExtents extents;
  NumberChecker checker;
  matchExtents(inputs, shapes, extents, checker);
  if (checker.error)
    return *checker.error;
  return extents;
}
