//===- SumBuilder.cpp - The linalg ops of a sum in a semiring -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SumBuilder.h"
#include "Algebra/LogShifts.h"
#include "Dialect/Ein/Scalars.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

SumBuilder::SumBuilder(Location loc, OpBuilder &builder,
                       ArrayRef<MappedTensor> factors,
                       ArrayRef<OpFoldResult> sizes, Type wide)
    : builder(loc, builder), factors(factors), sizes(sizes), wide(wide),
      output(builder.getMultiDimIdentityMap(factors.front().map.getNumDims())
                 .getSliceMap(0, sizes.size())) {}

Value SumBuilder::getConstant(double value) {
  return arith::ConstantOp::create(builder, builder.getFloatAttr(wide, value));
}

Value SumBuilder::buildEmpty(AffineMap result) {
  SmallVector<OpFoldResult> own;
  for (unsigned axis : llvm::seq(result.getNumResults()))
    own.push_back(sizes[result.getDimPosition(axis)]);
  return tensor::EmptyOp::create(builder, own, wide);
}

SumBuilder::MappedTensor SumBuilder::reduce(ArrayRef<MappedTensor> inputs,
                                            AffineMap result, Semiring semiring,
                                            ScalarFunction buildTerm) {
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const MappedTensor &input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(input.map);
  }
  maps.push_back(result);
  maps = compressUnusedDims(maps);
  auto iterators = llvm::map_to_vector(
      llvm::seq(maps.back().getNumDims()), [&](unsigned loop) {
        return maps.back().isFunctionOfDim(loop)
                   ? utils::IteratorType::parallel
                   : utils::IteratorType::reduction;
      });
  bool sums = iterators.size() > result.getNumResults();
  Value init = buildEmpty(result);
  if (sums)
    init = linalg::FillOp::create(
               builder, buildZeroScalar(builder, wide, semiring), init)
               .getResult(0);
  auto buildBody = [&](OpBuilder &, Location, ValueRange arguments) {
    SmallVector<Value> scalars = arguments.drop_back();
    for (Value &scalar : scalars)
      if (scalar.getType() != wide)
        scalar = arith::ExtFOp::create(builder, wide, scalar);
    Value term = buildTerm(scalars);
    linalg::YieldOp::create(
        builder,
        sums ? addScalars(builder, arguments.back(), term, semiring) : term);
  };
  return {linalg::GenericOp::create(builder, init.getType(), tensors, init,
                                    maps, iterators, buildBody)
              .getResult(0),
          result};
}

SumBuilder::MappedTensor SumBuilder::map(ArrayRef<MappedTensor> inputs,
                                         ScalarFunction compute) {
  return reduce(inputs, inputs.front().map, Semiring::PlusTimes, compute);
}

Value SumBuilder::multiply(ValueRange scalars, Semiring semiring) {
  Value term = scalars.front();
  for (Value factor : scalars.drop_front())
    term = multiplyScalars(builder, term, factor, semiring);
  return term;
}

SumBuilder::MappedTensor SumBuilder::buildShift(ArrayRef<MappedTensor> inputs,
                                                AffineMap result) {
  MappedTensor largest =
      reduce(inputs, result, Semiring::MaxPlus, [&](ValueRange scalars) {
        return multiply(scalars, Semiring::MaxPlus);
      });
  return map(largest, [&](ValueRange scalars) -> Value {
    Value magnitude = math::AbsFOp::create(builder, scalars[0]);
    Value isFinite = arith::CmpFOp::create(builder, arith::CmpFPredicate::ONE,
                                           magnitude, getConstant(INFINITY));
    return arith::SelectOp::create(builder, isFinite, scalars[0],
                                   getConstant(0));
  });
}

Value SumBuilder::addLogarithm(ValueRange sumsAndShifts) {
  auto compute = [&](ValueRange scalars) -> Value {
    Value logarithm = math::LogOp::create(builder, scalars[0]);
    return arith::AddFOp::create(builder, logarithm, scalars[1]);
  };
  return map({{sumsAndShifts[0], output}, {sumsAndShifts[1], output}}, compute)
      .tensor;
}

SmallVector<Value, 2> SumBuilder::sumExponentials() {
  SmallVector<MappedTensor> inputs(factors);
  MappedTensor shift = inputs.emplace_back(buildShift(factors, output));
  MappedTensor sums = reduce(
      inputs, output, Semiring::PlusTimes, [&](ValueRange scalars) -> Value {
        Value term = multiply(scalars.drop_back(), Semiring::Log);
        return math::ExpOp::create(
            builder, arith::SubFOp::create(builder, term, scalars.back()));
      });
  return {sums.tensor, shift.tensor};
}

Value SumBuilder::build(Semiring semiring) {
  if (semiring == Semiring::Log && !output.isIdentity())
    return addLogarithm(sumExponentials());
  auto buildTerm = [&](ValueRange scalars) {
    return multiply(scalars, semiring);
  };
  return reduce(factors, output, semiring, buildTerm).tensor;
}

Value SumBuilder::buildShiftedLog() {
  assert(factors.size() == 2 && "expected a product of two factors");
  auto limits = LogShiftLimits::of(*getElement(wide));
  SmallVector<MappedTensor, 2> shifts;
  for (const MappedTensor &factor : factors) {
    auto kept = llvm::filter_to_vector(
        llvm::seq<unsigned>(sizes.size()),
        [&](unsigned loop) { return factor.map.isFunctionOfDim(loop); });
    shifts.push_back(buildShift(factor, output.getSubMap(kept)));
  }
  auto exponentiate = [&](Value factor, Value shift) -> Value {
    Value lowered = arith::SubFOp::create(builder, factor, shift);
    Value isLost =
        arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT, lowered,
                              getConstant(limits.leastExponent));
    Value power = math::ExpOp::create(builder, lowered);
    return arith::SelectOp::create(builder, isLost, getConstant(0), power);
  };
  MappedTensor sums =
      reduce({factors[0], shifts[0], factors[1], shifts[1]}, output,
             Semiring::PlusTimes, [&](ValueRange scalars) {
               Value lhs = exponentiate(scalars[0], scalars[1]);
               return multiplyScalars(builder, lhs,
                                      exponentiate(scalars[2], scalars[3]));
             });

  MappedTensor least = reduce(sums, output.getSliceMap(0, 0), Semiring::MinPlus,
                              [](ValueRange scalars) { return scalars[0]; });
  Value leastSum =
      tensor::ExtractOp::create(builder, least.tensor, ValueRange());
  Value isTrusted =
      arith::CmpFOp::create(builder, arith::CmpFPredicate::OGE, leastSum,
                            getConstant(limits.leastSum));
  // The last op follows the branch, so that it can write a result in place.
  Type type = sums.tensor.getType();
  auto branch = scf::IfOp::create(builder, TypeRange{type, type}, isTrusted,
                                  /*withElseRegion=*/true);
  builder.setInsertionPointToStart(branch.thenBlock());
  MappedTensor shift =
      reduce(shifts, output, Semiring::Log, [&](ValueRange scalars) {
        return multiply(scalars, Semiring::Log);
      });
  scf::YieldOp::create(builder, ValueRange{sums.tensor, shift.tensor});
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, sumExponentials());
  builder.setInsertionPointAfter(branch);
  return addLogarithm(branch.getResults());
}
