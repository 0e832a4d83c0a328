//===- StepExplanation.cpp - A step's plan in words -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prebuilt/Step.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

std::string Step::explain() const {
  std::ostringstream os;
  os.imbue(std::locale::classic());
  Element computed = problem.getComputed();
  const Form *form =
      blocks.form ? &set.getFormsFor(computed)[*blocks.form] : nullptr;
  os << (form ? form->name : "copy");
  if (problem.hasRhs)
    os << " with " << problem.getUpdate().name;
  if (problem.semiring != Semiring::PlusTimes)
    os << " in " << getKeyword(problem.semiring);

  auto printName = [&](size_t loop) {
    os << (problem.loops[loop].isSummed ? 'k' : 'd') << loop;
  };
  for (auto [index, loop] : llvm::enumerate(problem.loops)) {
    os << (index == 0 ? "; loops " : " ");
    printName(index);
    os << '=' << loop.extent;
    if (blocks.sizes[index] < loop.extent)
      os << '/' << blocks.sizes[index];
  }
  if (form && form->lanes >= 0 && !blocks.groups[form->lanes].empty()) {
    os << "; " << getLanes(computed, set.machine.registers) << " lanes along ";
    for (auto [index, loop] : llvm::enumerate(blocks.groups[form->lanes])) {
      os << (index == 0 ? "" : ",");
      printName(loop);
    }
  }
  if (form && form->kind != Form::Kind::Streaming)
    os << "; tile " << form->loops[1].tile << 'x' << form->loops[2].tile;

  // The factors are named in the order in which the caller gives them.
  for (auto [name, role] : {std::pair("lhs", swapsFactors ? Rhs : Lhs),
                            std::pair("rhs", swapsFactors ? Lhs : Rhs)})
    if (blocks.placements[role].isPacked)
      os << "; packs " << name
         << (partition.isShared[role] ? " once for all threads" : "");
  if (blocks.placements[Out].isPacked)
    os << "; buffers the sums";

  os << "; " << partition.threads << " thread";
  if (partition.threads > 1)
    os << "s, " << partition.parts << " parts";
  int64_t rounds = llvm::divideCeilSigned(blocks.count(problem, blocks.outer),
                                          partition.outerPerRound);
  if (rounds > 1)
    os << ", " << rounds << " rounds";
  if (adding)
    os << ", " << partition.pieces << " pieces; then " << adding->explain();
  return os.str();
}
