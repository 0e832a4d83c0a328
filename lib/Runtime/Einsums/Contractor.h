//===- Contractor.h - A contraction on either tier --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_RUNTIME_EINSUMS_CONTRACTOR_H
#define EINC_LIB_RUNTIME_EINSUMS_CONTRACTOR_H

#include "Einsums/Symmetry.h"
#include "Prebuilt/Step.h"
#include "Requests/Specializer.h"
#include "Workspace.h"

namespace mlir::ein {

class Sequence;

/// The dispatcher's entry for one contraction. It runs on the prebuilt kernels,
/// or on code of its own as the compile policy says. Threads may share it.
class Contractor {
public:
  /// Equal contractions, once they are canonical, get the same contractor,
  /// unless the set is only described. The set must outlive the contractor.
  static Result<std::shared_ptr<Contractor>> get(Contraction contraction,
                                                 const prebuilt::KernelSet &set,
                                                 unsigned threads);

  Contractor(Contraction contraction, const prebuilt::KernelSet &set,
             unsigned threads);
  ~Contractor();

  const Contraction &getContraction() const { return contraction; }
  unsigned getThreads() const { return threads; }
  const prebuilt::KernelSet &getKernels() const { return set; }
  /// The estimated cycles of the prebuilt kernels: on one thread, and on all.
  double getCycles() const;
  double getSpan() const;
  /// The plan of the prebuilt kernels in lines, as `einc explain` shows it.
  std::vector<std::string> explain() const;
  /// Whether a call may have to wait for the compiler.
  bool mayWait(CompilePolicy policy) const;

  /// The result must overlap no operand.
  MaybeError run(ArrayRef<const char *> operands, char *result,
                 const ScaleFactors &factors, CompilePolicy policy,
                 Interrupt interrupt);
  /// Runs one step as the policy `background` would, but takes no part in its
  /// timing. So it runs compiled code only once that has proved faster.
  MaybeError runUntimed(ArrayRef<const char *> operands, char *result,
                        const ScaleFactors &factors);
  /// Waits for what the next call under the policy `wait` would wait for.
  MaybeError waitForCode(Interrupt interrupt);

private:
  MaybeError plan();
  Specializer &getAwaited();
  MaybeError runCompiled(const Executable &code,
                         ArrayRef<const char *> operands, char *result,
                         const ScaleFactors &factors);

  Contraction contraction;
  const prebuilt::KernelSet &set;
  unsigned threads;
  /// The prebuilt kernels run either one step, or a sequence of other
  /// contractors.
  std::optional<prebuilt::Step> step;
  std::unique_ptr<Sequence> sequence;
  std::optional<Symmetry> symmetry;
  /// This is empty for a contraction with slices or many operands, whose steps
  /// are compiled one by one instead.
  std::optional<Specializer> specializer;
  /// Under the policy `wait`, the contractors for all limits on threads share
  /// this one instead. It is found at the first such call, and the runtime's
  /// lock guards its owner.
  std::atomic<Specializer *> awaited = nullptr;
  std::shared_ptr<Specializer> awaitedOwner;
  /// Whether a call has got that one's code.
  std::atomic<bool> hasAwaited = false;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EINSUMS_CONTRACTOR_H
