//===- WinogradMatrices.cpp - The constants of a transform ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/WinogradMatrices.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ein::codegen;

/// Returns the coefficients, from the lowest power on, of the polynomial of
/// leading coefficient 1 that has these roots.
static SmallVector<double> expandRoots(ArrayRef<double> roots) {
  SmallVector<double> coefficients{1};
  for (double root : roots) {
    coefficients.insert(coefficients.begin(), 0);
    for (size_t power : llvm::seq(coefficients.size() - 1))
      coefficients[power] -= root * coefficients[power + 1];
  }
  return coefficients;
}

/// This is the construction of Toom and Cook, whose last point is at infinity.
WinogradMatrices::WinogradMatrices(int64_t side) {
  // The usual points of F(4,3), which are 0, 1, -1, 2 and -2, measure up to
  // four times the error of these. B and A are still exact in `f32`.
  SmallVector<double> points =
      side == 2 ? SmallVector<double>{0, 1, -1}
                : SmallVector<double>{0, 0.75, -0.75, 1.5, -1.5};
  // This power of 2 moves from A to G. The magnitudes in a row of A then add up
  // to less than 1, so the last transform cannot overflow.
  constexpr double kScale = 16;
  for (double point : points) {
    SmallVector<double> others = points;
    llvm::erase(others, point);
    llvm::append_range(image, expandRoots(others));
    image.push_back(0);
    double weight = kScale;
    for (double other : others)
      weight /= point - other;
    llvm::append_values(filter, weight, weight * point, weight * point * point);
  }
  llvm::append_range(image, expandRoots(points));
  llvm::append_values(filter, 0, 0, kScale);
  for (int64_t power : llvm::seq(side)) {
    for (double point : points)
      result.push_back(std::pow(point, power) / kScale);
    result.push_back(power == side - 1 ? 1 / kScale : 0);
  }
}
