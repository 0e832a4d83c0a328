//===- Contractor.cpp - A contraction on either tier ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Einsums/Contractor.h"
#include "Einsums/Sequence.h"
#include "RecentCache.h"
#include "Runtime/Pool.h"

using namespace mlir;
using namespace mlir::ein;

/// Up to this many operands are compiled as one program, whose steps may then
/// share their cache blocks. More would take seconds to compile.
constexpr size_t kMaxFusedOperands = 12;

/// The cache of contractors weighs each by its number of operands, and holds up
/// to twice this weight. A contractor of two operands takes about 2 KiB, and
/// its code about 16 KiB more.
constexpr size_t kRememberedOperands = 8192;
static RecentCache<Contractor> &recentContractors =
    *new RecentCache<Contractor>(kRememberedOperands);
static RecentCache<Specializer> &recentAwaited =
    *new RecentCache<Specializer>(kRememberedOperands);

static Request makeRequest(const Contraction &contraction, unsigned threads) {
  Request request{RequestKind::CompileContraction};
  request.options.threads = threads;
  request.contraction = contraction;
  return request;
}

Result<std::shared_ptr<Contractor>>
Contractor::get(Contraction contraction, const prebuilt::KernelSet &set,
                unsigned threads) {
  bool isRemembered = set.table != nullptr;
  std::string key = encode(contraction) + std::to_string(threads) +
                    (eincMayNestLaunches() ? "" : " borrowed");
  if (std::shared_ptr<Contractor> known =
          isRemembered ? recentContractors.find(key) : nullptr)
    return known;
  size_t weight = contraction.operands.size();
  auto contractor =
      std::make_shared<Contractor>(std::move(contraction), set, threads);
  if (MaybeError error = contractor->plan())
    return *error;
  return isRemembered
             ? recentContractors.insert(key, std::move(contractor), weight)
             : contractor;
}

Contractor::Contractor(Contraction contraction, const prebuilt::KernelSet &set,
                       unsigned threads)
    : contraction(std::move(contraction)), set(set), threads(threads) {}

Contractor::~Contractor() = default;

MaybeError Contractor::plan() {
  if (contraction.operands.size() <= kMaxFusedOperands &&
      contraction.order.slices.empty())
    specializer.emplace([this] { return makeRequest(contraction, threads); },
                        /*callsBeforeWaiting=*/0);

  if (!Sequence::isOneStep(contraction)) {
    sequence = std::make_unique<Sequence>(contraction, set, threads);
    return sequence->plan();
  }
  Result<prebuilt::StepProblem> problem =
      prebuilt::StepProblem::get(contraction);
  if (!problem)
    return problem.getError();
  step.emplace(std::move(*problem), set, threads);
  symmetry = Symmetry::find(*this);
  return std::nullopt;
}

Specializer &Contractor::getAwaited() {
  if (Specializer *known = awaited)
    return *known;
  std::string key = encode(contraction);
  std::shared_ptr<Specializer> found = recentAwaited.find(key);
  if (!found) {
    Request request = makeRequest(contraction, choosePlannedThreads(threads));
    found = recentAwaited.insert(
        key,
        std::make_shared<Specializer>([request] { return request; },
                                      /*callsBeforeWaiting=*/0),
        contraction.operands.size());
  }
  auto lock = lockRuntime();
  if (!awaitedOwner)
    awaitedOwner = std::move(found);
  return *(awaited = awaitedOwner.get());
}

double Contractor::getCycles() const {
  return step ? step->getCycles() : sequence->getCycles();
}

double Contractor::getSpan() const {
  return step ? step->getSpan() : sequence->getSpan();
}

std::vector<std::string> Contractor::explain() const {
  if (!step)
    return sequence->explain();
  std::vector<std::string> lines = {step->explain()};
  if (symmetry)
    lines.push_back("if the operands are one array: " +
                    std::to_string(symmetry->countStrips(contraction)) +
                    " strips, which are mirrored");
  return lines;
}

bool Contractor::mayWait(CompilePolicy policy) const {
  return policy == CompilePolicy::Wait && !hasAwaited;
}

MaybeError Contractor::run(ArrayRef<const char *> operands, char *result,
                           const ScaleFactors &factors, CompilePolicy policy,
                           Interrupt interrupt) {
  if (symmetry && operands[0] == operands[1])
    return symmetry->run(*this, operands[0], result, factors, policy,
                         interrupt);
  if (!specializer)
    return sequence->run(operands, result, factors, policy, interrupt);
  Specializer &chosen =
      policy == CompilePolicy::Wait ? getAwaited() : *specializer;
  return chosen.call(policy, interrupt, [&](const Executable *code) {
    if (code && policy == CompilePolicy::Wait && !hasAwaited)
      hasAwaited = true;
    if (code)
      return runCompiled(*code, operands, result, factors);
    return step ? step->run(operands.front(), operands.back(), result, factors)
                : sequence->run(operands, result, factors, CompilePolicy::Never,
                                interrupt);
  });
}

MaybeError Contractor::runUntimed(ArrayRef<const char *> operands, char *result,
                                  const ScaleFactors &factors) {
  const Executable *code = specializer->getWinner();
  if (code && !(symmetry && operands[0] == operands[1]))
    return runCompiled(*code, operands, result, factors);
  return run(operands, result, factors, CompilePolicy::Never,
             /*interrupt=*/nullptr);
}

MaybeError Contractor::waitForCode(Interrupt interrupt) {
  return getAwaited().call(CompilePolicy::Wait, interrupt,
                           [](const Executable *) { return MaybeError(); });
}

/// Passes the arguments that `Compiler/ContractionProgram.h` describes.
MaybeError Contractor::runCompiled(const Executable &code,
                                   ArrayRef<const char *> operands,
                                   char *result, const ScaleFactors &factors) {
  const Signature &signature = code.getSignature();
  std::array<EincBuffer, kMaxFusedOperands + 3> arguments;
  size_t count = 0;
  auto add = [&](const char *data) {
    arguments[count] = {
        const_cast<char *>(data),
        const_cast<int64_t *>(signature.arguments[count].shape.data())};
    ++count;
  };
  auto addTensor = [&](const StridedTensor &tensor, const char *first) {
    add(first + tensor.getSpan(contraction.extents).first *
                    getInfo(tensor.element).bytes);
  };
  for (auto [tensor, first] : llvm::zip(contraction.operands, operands))
    addTensor(tensor, first);
  Element computed = getInfo(contraction.element).computed;
  Scalars scalars = factors.getScalars(computed);
  if (contraction.scaling != Scaling::None)
    add(scalars.bytes);
  if (contraction.scaling == Scaling::AlphaBeta) {
    add(scalars.bytes + getInfo(computed).bytes);
    addTensor(contraction.result, result);
  }

  const Sizes &shape = signature.results.front().shape;
  EincBuffer written{result, const_cast<int64_t *>(shape.data())};
  return code.run(arguments.data(), &written, {threads});
}
