//===- VersionKernels.cpp - Plans for other proportions -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A plan suits its kernel's likely sizes. Where other sizes would waste most of
// its lanes or rows, the kernel is cloned with other likely sizes. The guards
// of the clones exclude each other, so each call runs one of them.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Families/Family.h"
#include "Passes/PassSupport.h"
#include "Problem/Outline.h"

#include "Dialect/Ein/ExtentBuilder.h"
#include "Transforms/Revision.h"

namespace mlir::ein {
#define GEN_PASS_DEF_VERSIONKERNELS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Each version takes as long to compile as the kernel did.
constexpr size_t kMaxVersions = 4;

namespace {
/// The likely value of each size of the original kernel.
using Guess = AxisSizes;

/// Divides the calls of one kernel among its versions.
class Versioner {
public:
  Versioner(einrt::KernelOp op, const SearchOptions &options, bool keepsOldPins)
      : op(op), options(options), keepsOldPins(keepsOldPins) {}

  LogicalResult findVersions();
  /// Whether the versions differ from the kernel as it is.
  bool changesKernel() const { return versions.size() > 1 || isGuessLowered; }
  void insertVersions(SymbolTable &symbols, UniqueKernels &kernels);
  void replaceCall(einrt::CallOp call);

private:
  struct Version {
    Extent condition;
    Guess guess;
    OutlinedKernel outlined = {};
    StringAttr name = {};
  };
  /// Adds a version that takes over those calls of `version` that meet
  /// `condition`.
  void divide(size_t version, Extent condition, Guess guess);
  void lowerGuess(Guess &guess);
  void addVersionForLongExtents();
  void addVersionsForShortExtents(size_t version);
  void addVersionForDecoding();

  einrt::KernelOp op;
  const SearchOptions &options;
  bool keepsOldPins;
  ExtentPool pool;
  std::optional<Kernel> kernel;
  std::vector<Version> versions;
  bool isGuessLowered = false;
};
} // namespace

/// Sets the likely value of each size of an op from a guess. `atoms` holds each
/// size's atom, and only atoms that are sizes of the original kernel change.
static void applyGuess(einrt::KernelOp op, ArrayRef<AtomId> atoms,
                       const Guess &guess) {
  SmallVector<Attribute> sizes;
  for (auto [size, atom] :
       llvm::zip(op.getSizes().getAsRange<einrt::SizeAttr>(), atoms))
    sizes.push_back(
        atom >= guess.size()
            ? size
            : einrt::SizeAttr::get(
                  op.getContext(),
                  std::clamp(guess[atom], size.getMin(), size.getMax()),
                  size.getMin(), size.getMax()));
  op.setSizesAttr(ArrayAttr::get(op.getContext(), sizes));
}

void Versioner::divide(size_t version, Extent condition, Guess guess) {
  if (versions.size() == kMaxVersions || condition.getConstant())
    return;
  Extent before = versions[version].condition;
  versions[version].condition = before & negate(condition);
  versions.push_back({before & condition, std::move(guess)});
}

/// Lowers the default likely sizes if an operand has many dynamic axes. The
/// default would then describe gigabytes, whereas such tensors have short axes.
void Versioner::lowerGuess(Guess &guess) {
  // Beyond this many unknown extents in one operand, each is taken to fill the
  // three vectors of a usual tile. That is half as many elements where vectors
  // are narrower than AVX-512's, but older pins were made for the full number.
  constexpr size_t kFewAxes = 3;
  constexpr int64_t kShorterExtent = 48, kWideVectorBytes = 64;
  int64_t shorterExtent =
      options.machine.registers.bytes >= kWideVectorBytes || keepsOldPins
          ? kShorterExtent
          : kShorterExtent / 2;
  const Problem &nest = kernel->nests.front();
  size_t rank = 1;
  for (const Operand *operand : nest.getOperands())
    rank = std::max<size_t>(
        rank,
        llvm::count_if(pool.getSymbols(nest.getExtents(operand->getOrder())),
                       [&](AtomId symbol) {
                         return guess[symbol] == ExtentPool::kDefaultHint;
                       }));
  isGuessLowered = rank > kFewAxes;
  if (isGuessLowered)
    llvm::replace(guess, ExtentPool::kDefaultHint, shorterExtent);
}

/// Adds a version for calls in which an extent with a small hint is long.
void Versioner::addVersionForLongExtents() {
  // A plan for at most this many indices has tiles or blocks that are cut to
  // them.
  constexpr int64_t kShort = 8;
  Guess guess = versions.front().guess;
  Extent isLong = pool.constant(0);
  for (AtomId symbol : pool.getSymbols(kernel->nests.front().extents)) {
    if (guess[symbol] > kShort)
      continue;
    isLong = isLong | gt(pool.getAtomExtent(symbol), 2 * kShort);
    guess[symbol] = ExtentPool::kDefaultHint;
  }
  divide(0, isLong, guess);
}

void Versioner::addVersionsForShortExtents(size_t version) {
  // The search reads the likely sizes from an op.
  OwningOpRef<einrt::KernelOp> guessed = op.clone();
  Guess guess = versions[version].guess;
  applyGuess(*guessed, llvm::to_vector(llvm::seq<AtomId>(guess.size())), guess);
  ExtentPool ownPool;
  Kernel same = *readKernel(*guessed, ownPool);
  for (auto [axis, most] :
       findFamily(same)->findWastefulExtents(same, options)) {
    if (most == 0 || same.nests.front().extents[axis].estimate() <= most)
      continue;
    // The new guess makes the extent about half of `most`: its last symbol gets
    // that value, and the others get 1.
    Extent extent = kernel->nests.front().extents[axis];
    Guess shorter = guess;
    SmallVector<AtomId> symbols = pool.getSymbols(extent);
    for (AtomId symbol : symbols)
      shorter[symbol] = symbol == symbols.back() ? ceilDiv(most, 2) : 1;
    divide(version, le(extent, most), shorter);
  }
}

/// Adds a version for calls in which an attention has one query, as it has
/// while a model generates text. A plan for many would pack all the keys.
void Versioner::addVersionForDecoding() {
  const Problem &first = kernel->nests.front();
  auto isProduct = [](const Problem &nest) {
    return nest.sum && nest.sum->factors.size() == 2;
  };
  if (!isProduct(first) || !isProduct(kernel->nests.back()) ||
      kernel->shared.front().empty())
    return;
  Extent queries = first.extents[kernel->shared.front().back()];
  // With as many keys as queries, one query is quick under any plan.
  if (queries.estimate() <= 1 || llvm::count(first.extents, queries) > 1 ||
      llvm::none_of(first.getParallelAxes(), [&](Axis axis) {
        return !llvm::is_contained(kernel->shared.front(), axis) &&
               !first.extents[axis].getConstant();
      }))
    return;
  Guess guess = versions.front().guess;
  for (AtomId symbol : pool.getSymbols(queries))
    guess[symbol] = 1;
  divide(0, le(queries, 1), guess);
}

LogicalResult Versioner::findVersions() {
  FailureOr<Kernel> read = readKernel(op, pool);
  if (failed(read))
    return failure();
  kernel = std::move(*read);
  if (!kernel->nests.front().sum || kernel->guard.estimate() == 0)
    return success();
  Guess guess;
  for (auto size : op.getSizes().getAsRange<einrt::SizeAttr>())
    guess.push_back(size.getLikely());
  if (!kernel->isOneNest()) {
    versions.push_back({kernel->guard, guess});
    if (!keepsOldPins)
      addVersionForDecoding();
    return success();
  }
  lowerGuess(guess);
  versions.push_back({kernel->guard, guess});
  addVersionForLongExtents();
  for (size_t version = 0;
       version < versions.size() && versions.size() < kMaxVersions; ++version)
    addVersionsForShortExtents(version);
  return success();
}

void Versioner::insertVersions(SymbolTable &symbols, UniqueKernels &kernels) {
  for (Version &version : versions) {
    kernel->guard = version.condition;
    version.outlined = outline(*kernel, op.getSymName(), op.getLoc());
    applyGuess(*version.outlined.op, version.outlined.sizes, version.guess);
    version.name = kernels.intern(std::move(version.outlined.op), symbols)
                       .getSymNameAttr();
  }
}

void Versioner::replaceCall(einrt::CallOp call) {
  OpBuilder builder(call);
  ExtentBuilder extents(
      [&](AtomId atom) {
        return atom < call.getSizes().size() ? call.getSizes()[atom] : Value();
      },
      builder, getNestLocation(call.getLoc(), 0));
  for (const Version &version : versions) {
    auto arguments =
        llvm::map_to_vector(version.outlined.arguments, [&](Value value) {
          return call.getArguments()[cast<BlockArgument>(value).getArgNumber()];
        });
    auto sizes = llvm::map_to_vector(version.outlined.sizes, [&](AtomId atom) {
      return extents.getIndex(pool.getAtomExtent(atom));
    });
    einrt::CallOp::create(builder, call.getLoc(), version.name, arguments,
                          sizes);
  }
  call.erase();
}

namespace {
struct VersionKernels : ein::impl::VersionKernelsBase<VersionKernels> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Machine> machine = getMachine(module, cpu);
    if (failed(machine))
      return signalPassFailure();
    SearchOptions options{*machine, threads};
    SymbolTable symbols(module);
    llvm::MapVector<einrt::KernelOp, SmallVector<einrt::CallOp>> callers;
    for (einrt::CallOp call : getKernelCalls(module))
      if (auto op = symbols.lookup<einrt::KernelOp>(call.getKernel());
          !op.getPlan() && !op.getSizes().empty())
        callers[op].push_back(call);

    UniqueKernels kernels;
    bool keepsOldPins = hasOldPins(module);
    for (auto &[op, calls] : callers) {
      if (llvm::all_of(calls, [](einrt::CallOp call) {
            return call->hasAttr(kMinorAttrName);
          }))
        continue;
      Versioner versioner(op, options, keepsOldPins);
      if (failed(versioner.findVersions()))
        return signalPassFailure();
      if (!versioner.changesKernel())
        continue;
      // The first version takes the kernel's name.
      OwningOpRef<einrt::KernelOp> replaced = op;
      symbols.remove(op);
      op->remove();
      versioner.insertVersions(symbols, kernels);
      for (einrt::CallOp call : calls)
        versioner.replaceCall(call);
    }
  }
};
} // namespace
