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
  /// Equal contractions, once they are canonical, get the same contractor.
  static Result<std::shared_ptr<Contractor>> get(Contraction contraction,
                                                 unsigned threads);

  Contractor(Contraction contraction, unsigned threads);
  ~Contractor();

  const Contraction &getContraction() const { return contraction; }
  unsigned getThreads() const { return threads; }
  /// The estimated time of the prebuilt kernels on one thread.
  double getCycles() const;
  /// Whether a call may have to wait for the compiler.
  bool mayWait(CompilePolicy policy) const;

  /// The result must overlap no operand.
  MaybeError run(ArrayRef<const char *> operands, char *result,
                 const ScaleFactors &factors, CompilePolicy policy,
                 Interrupt interrupt);

private:
  MaybeError plan();
  MaybeError runCompiled(const Executable &code,
                         ArrayRef<const char *> operands, char *result,
                         const ScaleFactors &factors);

  Contraction contraction;
  unsigned threads;
  /// The prebuilt kernels run either one step, or a sequence of other
  /// contractors.
  std::optional<prebuilt::Step> step;
  std::unique_ptr<Sequence> sequence;
  std::optional<Symmetry> symmetry;
  /// This is empty for a contraction with slices or many operands, whose steps
  /// are compiled one by one instead.
  std::optional<Specializer> specializer;
  /// The workspace that the compiled code needs, or -1 until it has been asked.
  std::atomic<int64_t> workspaceBytes = -1;
};

} // namespace mlir::ein

#endif // EINC_LIB_RUNTIME_EINSUMS_CONTRACTOR_H
