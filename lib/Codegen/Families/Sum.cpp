//===- Sum.cpp - Products and reductions ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A product sums two factors, and a reduction one. The two families run the
// same loops, and so share their plans and their emitter.
//
//===----------------------------------------------------------------------===//

#include "Emit/Emitters.h"
#include "Families/Description.h"
#include "Families/Family.h"
#include "Search/SumSearch.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The name by which remarks refer to a sum under this plan.
static StringRef nameSum(const Problem &problem, const SumPlan &plan) {
  if (problem.sum->factors.size() == 1)
    return "reduction";
  if (problem.isSummed[plan.tile.lanes.axis])
    return "dot products";
  if (llvm::is_contained(plan.batchAxes, plan.tile.lanes.axis))
    return "products across the batch";
  return plan.rowAxes.empty() ? "matrix-vector product" : "matrix product";
}

static std::string describeSum(const Problem &problem, const SumPlan &plan) {
  const Tile &tile = plan.tile;
  SmallVector<std::string> parts{
      nameSum(problem, plan).str(),
      describeLoops(problem, clamp(plan.blocks, plan.schedule.bounds)),
      describeLanes(problem, tile.lanes),
      "tile " + std::to_string(tile.rows) + 'x' + std::to_string(tile.columns)};
  if (tile.rows * tile.columns > 1)
    parts.back() += " along " + nameLoop(problem, tile.rowAxis) + ',' +
                    nameLoop(problem, tile.columnAxis);

  auto add = [&](bool holds, const Twine &text) {
    if (holds)
      parts.push_back(text.str());
  };
  auto isLhs = [&](int64_t read) {
    return read < llvm::size(problem.sum->factors.front().reads);
  };
  KeptAxes kept = plan.getKeptAxes(problem, plan.schedule.bounds, plan.blocks);
  for (auto [name, packing, isShared] : llvm::zip(
           std::array{"lhs", "rhs"}, plan.packings, plan.getSharedFactors()))
    add(packing.has_value(),
        Twine("packs ") + name + (isShared ? " once for all threads" : ""));
  add(llvm::any_of(plan.lookahead.reads, isLhs), "prefetches lhs");
  add(!llvm::all_of(plan.lookahead.reads, isLhs), "prefetches rhs");
  add(problem.sum->subtotal != nullptr, "sums in two levels");
  add(plan.sumBuffer.has_value(), "buffers the sums");
  add(!kept.rows.empty(), "keeps packed rows");
  add(!kept.sums.empty(), "keeps buffered sums");
  add(!problem.storesPlainSum(), "has an epilogue");
  add(plan.splitAxis != kNoAxis,
      "splits " + nameLoop(problem, plan.splitAxis) +
          (plan.minSplitIndices ? " among the threads"
                                : " in " + std::to_string(plan.splitCount)));
  return llvm::join(parts, "; ");
}

namespace {
struct CheckedSumPlan : CheckedPlan {
  explicit CheckedSumPlan(const Problem &problem) : problem(problem) {}

  void mapFields(Fields &fields) override { plan.mapFields(fields, problem); }

  void emit(KernelBuilder &builder, const Kernel &kernel) const override {
    emitSum(builder, kernel.nests.front(), plan);
  }

  bool isSerial() const override {
    return plan.schedule.threads == 1 && plan.rest.empty() &&
           !plan.sharesBlocks();
  }

  SmallVector<std::string> describe() const override {
    SmallVector<std::string> lines{describeSum(problem, plan)};
    ExtentNamer names(problem.getPool());
    for (const SumPlan &rest : plan.rest)
      lines.push_back(describeSum(SplitSum(names, problem, plan).rest, rest));
    return lines;
  }

  const Problem &problem;
  SumPlan plan;
};

class SumFamily : public KernelFamily {
public:
  SumFamily(StringRef name, size_t numFactors)
      : name(name), numFactors(numFactors) {}

  StringRef getName() const override { return name; }

  bool recognizes(const Kernel &kernel) const override {
    const std::optional<Sum> &sum = kernel.nests.front().sum;
    return kernel.isOneNest() && sum && sum->factors.size() == numFactors;
  }

  SmallVector<Candidate>
  findPlans(const Kernel &kernel, const SearchOptions &options) const override {
    const Problem &problem = kernel.nests.front();
    SmallVector<Candidate> candidates;
    for (Priced<SumPlan> &found : findSumVariants(problem, options))
      candidates.push_back({Fields::write(kernel.getContext(),
                                          [&](Fields &fields) {
                                            found.plan.mapFields(fields,
                                                                 problem);
                                          }),
                            found.cycles});
    return candidates;
  }

  SmallVector<std::pair<Axis, int64_t>>
  findWastefulExtents(const Kernel &kernel,
                      const SearchOptions &options) const override {
    SumPlan plan = findSumPlans(kernel.nests.front(), options).front().plan;
    const Tile &tile = plan.tile;
    SmallVector<std::pair<Axis, int64_t>> extents{
        {tile.lanes.axis, tile.lanes.step * 3 / 4}};
    // If the rows have several axes, one short axis seldom wastes the tile. A
    // sum of two levels hides no idle rows behind the time of reading weights.
    if (plan.rowAxes == Axes{tile.rowAxis})
      extents.emplace_back(tile.rowAxis,
                           tile.rows /
                               (kernel.nests.front().sum->subtotal ? 2 : 3));
    return extents;
  }

  std::unique_ptr<CheckedPlan> check(const Kernel &kernel,
                                     DictionaryAttr dictionary,
                                     Checker &checker) const override {
    const Problem &problem = kernel.nests.front();
    auto checked = std::make_unique<CheckedSumPlan>(problem);
    if (!Fields::read(dictionary, problem.extents.size(), checker,
                      [&](Fields &fields) { checked->mapFields(fields); }) ||
        !checked->plan.check(problem, checker))
      return nullptr;
    return checked;
  }

private:
  StringRef name;
  size_t numFactors;
};
} // namespace

const KernelFamily &codegen::getProductFamily() {
  static const SumFamily family("product", 2);
  return family;
}

const KernelFamily &codegen::getReductionFamily() {
  static const SumFamily family("reduction", 1);
  return family;
}
