//===- Pins.cpp - Giving pinned plans to kernels --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/Pins.h"
#include "Families/Family.h"
#include "Passes/PassSupport.h"

#include "llvm/ADT/StringSet.h"

#include <cmath>
#include <deque>
#include <set>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

SmallVector<einrt::KernelOp> codegen::findPins(ModuleOp module) {
  llvm::StringSet<> called;
  for (einrt::CallOp call : getKernelCalls(module))
    called.insert(call.getKernel());
  SmallVector<einrt::KernelOp> pins;
  for (auto op : module.getOps<einrt::KernelOp>())
    if (op.getPlan() && !called.contains(op.getSymName()))
      pins.push_back(op);
  return pins;
}

/// Hashes which loops some operands depend on, and along which of them one is
/// contiguous.
static llvm::hash_code hashAccess(ArrayRef<Operand> operands, size_t numAxes) {
  llvm::hash_code hash(0);
  for (Axis axis : llvm::seq<Axis>(numAxes))
    hash =
        llvm::hash_combine(hash,
                           llvm::any_of(operands,
                                        [&](const Operand &operand) {
                                          return operand.dependsOn(axis);
                                        }),
                           llvm::any_of(operands, [&](const Operand &operand) {
                             return operand.strides[axis].is(1);
                           }));
  return hash;
}

/// Hashes what a plan is chosen for: each nest's loops, how its factors and
/// results walk them, and the type that it computes in. That leaves out the
/// scalar ops, a sum's epilogue, and the instruction that the CPU offers.
static llvm::hash_code hashLoops(const Kernel &kernel) {
  llvm::hash_code hash(0);
  auto add = [&](const auto &...values) {
    hash = llvm::hash_combine(hash, values...);
  };
  for (auto [nest, shared] : llvm::zip(kernel.nests, kernel.shared)) {
    size_t numAxes = nest.extents.size();
    for (auto [extent, isSummed] : llvm::zip(nest.extents, nest.isSummed))
      add(extent.getConstant(), isSummed);
    add(llvm::hash_combine_range(shared), hashAccess(nest.writes, numAxes));
    if (!nest.sum) {
      add(nest.writes.front().getElementType(),
          hashAccess(nest.reads, numAxes));
      continue;
    }
    add(nest.sum->getType(), nest.sum->update ? nest.sum->update->depth : 0);
    for (const Factor &factor : nest.sum->factors)
      add(hashAccess(factor.reads, numAxes));
  }
  return hash;
}

/// Hashes each op of a kernel. An op counts once by itself, and once with all
/// that it is computed from. Two kernels so give the same set if they differ
/// only in the order of ops, or in repeating some.
static std::set<size_t> hashOps(einrt::KernelOp kernel) {
  std::set<size_t> hashes;
  DenseMap<Value, llvm::hash_code> values;
  for (BlockArgument argument : kernel.getBody()->getArguments())
    values[argument] = llvm::hash_value(argument.getArgNumber());
  kernel.getBody()->walk([&](Operation *op) {
    auto sum = dyn_cast<einrt::SumOp>(op);
    // A sum's update depends on the CPU, and a stored sum may name none.
    llvm::hash_code hash =
        sum ? llvm::hash_combine(sum.getKindAttr(), sum.getIdentity(),
                                 sum.swapsFactors())
            : OperationEquivalence::computeHash(
                  op, OperationEquivalence::ignoreHashValue,
                  OperationEquivalence::ignoreHashValue,
                  OperationEquivalence::IgnoreLocations);
    hashes.insert(hash);
    for (Value operand : op->getOperands())
      hash = llvm::hash_combine(hash, values.lookup(operand));
    hashes.insert(hash);
    for (Value result : op->getResults())
      values[result] = hash;
  });
  return hashes;
}

namespace {
/// A pin, or a kernel that may take one, with what they are compared by.
struct ComparedKernel {
  einrt::KernelOp op;
  ExtentPool pool;
  std::optional<Kernel> kernel;
  llvm::hash_code loops = 0;
  std::set<size_t> ops;
  /// Whether a pin has found a kernel.
  bool isUsed = false;
  /// Why a pin's plan was not valid for a kernel with its loops.
  std::string refusal;
};

/// A pin and a kernel that have the same loops, and how far they differ.
struct Pairing {
  ComparedKernel *pin, *kernel;
  /// How often the likely extents would have to double or halve to be equal.
  double doublings = 0;
  /// The hashes of ops that only one of the two has.
  size_t differences = 0;
  /// Whether the two also have the same sizes and the same guard.
  bool hasSameSizes = false;
  /// Whether the pin's guard holds for the kernel's likely sizes.
  bool isAdmitted = false;
  /// Whether some likely extents are far apart.
  bool isFar = false;
};
} // namespace

static LogicalResult addCompared(einrt::KernelOp op,
                                 std::deque<ComparedKernel> &list) {
  ComparedKernel &described = list.emplace_back();
  FailureOr<Kernel> kernel = readKernel(op, described.pool);
  if (failed(kernel))
    return failure();
  described.op = op;
  described.loops = hashLoops(*kernel);
  described.ops = hashOps(op);
  described.kernel = std::move(*kernel);
  return success();
}

/// Whether a pin would run at the likely sizes of a kernel.
static bool admitsSizesOf(einrt::KernelOp pin, einrt::KernelOp kernel) {
  if (pin.getSizes().size() != kernel.getSizes().size())
    return false;
  OwningOpRef<einrt::KernelOp> resized = pin.clone();
  resized->setSizesAttr(kernel.getSizes());
  ExtentPool pool;
  FailureOr<Kernel> read = readKernel(*resized, pool);
  return succeeded(read) && read->guard.estimate() != 0;
}

static std::optional<Pairing> compare(ComparedKernel &pin,
                                      ComparedKernel &kernel) {
  // The likely extents of a kernel's versions follow from the cost model, which
  // differs a little between machines. So within a factor of two, a pin is
  // meant for a version whatever their guards say.
  constexpr double kMaxDoublings = 1;
  if (pin.loops != kernel.loops)
    return std::nullopt;
  Pairing pairing{&pin, &kernel};
  for (auto [pinned, own] :
       llvm::zip(pin.kernel->nests, kernel.kernel->nests)) {
    for (auto [lhs, rhs] :
         llvm::zip(pinned.getEstimates(), own.getEstimates())) {
      double doublings = std::abs(
          std::log2(static_cast<double>(lhs) / static_cast<double>(rhs)));
      pairing.isFar |= doublings > kMaxDoublings;
      pairing.doublings += doublings;
    }
  }
  pairing.hasSameSizes = pin.op.getSizes() == kernel.op.getSizes() &&
                         pin.op.getGuardAttr() == kernel.op.getGuardAttr();
  pairing.isAdmitted = pairing.hasSameSizes || admitsSizesOf(pin.op, kernel.op);
  if (pairing.isFar && !pairing.isAdmitted)
    return std::nullopt;
  size_t common = llvm::count_if(
      pin.ops, [&](size_t hash) { return kernel.ops.count(hash); });
  pairing.differences = pin.ops.size() + kernel.ops.size() - 2 * common;
  return pairing;
}

/// Gives a pin's plan to a kernel, if both are still free and the plan is
/// valid. A pin serves all kernels that have its ops, but only one that does
/// not.
static void tryPairing(const Pairing &pairing) {
  ComparedKernel &pin = *pairing.pin, &kernel = *pairing.kernel;
  bool areEqual = pairing.differences == 0 && pairing.isAdmitted;
  if (kernel.op.getPlan()) {
    pin.isUsed |= areEqual;
    return;
  }
  if (pin.isUsed && !areEqual)
    return;
  Checker checker;
  if (!checkPlan(*kernel.kernel, pin.op.getPlanAttr(), checker)) {
    pin.refusal = checker.getError();
    return;
  }
  kernel.op.setPlanAttr(pin.op.getPlanAttr());
  pin.isUsed = true;
}

LogicalResult codegen::applyPins(ModuleOp module) {
  std::deque<ComparedKernel> pins, kernels;
  for (einrt::KernelOp op : findPins(module))
    if (failed(addCompared(op, pins)))
      return failure();
  if (pins.empty())
    return success();
  for (auto op : module.getOps<einrt::KernelOp>())
    if (!op.getPlan() && failed(addCompared(op, kernels)))
      return failure();

  SmallVector<Pairing> pairings;
  for (ComparedKernel &pin : pins)
    for (ComparedKernel &kernel : kernels)
      if (std::optional<Pairing> pairing = compare(pin, kernel))
        pairings.push_back(*pairing);
  llvm::stable_sort(pairings, [](const Pairing &lhs, const Pairing &rhs) {
    auto rank = [](const Pairing &pairing) {
      return std::tuple(pairing.isFar, pairing.doublings, pairing.differences,
                        !pairing.hasSameSizes);
    };
    return rank(lhs) < rank(rhs);
  });
  for (const Pairing &pairing : pairings)
    tryPairing(pairing);

  for (ComparedKernel &pin : pins) {
    if (!pin.isUsed) {
      InFlightDiagnostic warning =
          emitWarning(pin.op.getLoc(), "the program has no kernel like @")
          << pin.op.getSymName() << ", so its plan is not used";
      if (!pin.refusal.empty())
        warning << "; one has the same loops, but there " << pin.refusal;
    }
    pin.op.erase();
  }
  return success();
}
