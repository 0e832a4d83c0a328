//===- KernelEditor.cpp - Changing the kernel of one call -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Passes/KernelEditor.h"
#include "Passes/PassSupport.h"
#include "Transforms/Utils.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

Value KernelEditor::getPassedValue(Value value, einrt::CallOp call) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && isa<einrt::KernelOp>(argument.getOwner()->getParentOp())
             ? call.getArguments()[argument.getArgNumber()]
             : value;
}

FailureOr<bool> KernelEditor::run(
    StringRef name, function_ref<bool(einrt::CallOp, einrt::KernelOp)> isWanted,
    function_ref<SmallVector<Kernel, 1>(einrt::CallOp, Kernel)> edit) {
  UniqueKernels kernels;
  SetVector<Operation *> abandoned;
  for (einrt::CallOp call : getKernelCalls(module)) {
    auto op = symbols.lookup<einrt::KernelOp>(call.getKernel());
    if (op.getPlan() || !isWanted(call, op))
      continue;
    ExtentPool pool;
    OwningOpRef<einrt::KernelOp> copy = op.clone();
    FailureOr<Kernel> kernel = readKernel(*copy, pool);
    if (failed(kernel))
      return failure();
    SmallVector<Kernel, 1> edited = edit(call, std::move(*kernel));
    OpBuilder builder(call);
    for (const Kernel &part : edited) {
      OutlinedKernel outlined = outline(part, name, op.getLoc());
      auto replacement = einrt::CallOp::create(
          builder, call.getLoc(),
          kernels.intern(std::move(outlined.op), symbols).getSymName(),
          llvm::map_to_vector(
              outlined.arguments,
              [&](Value argument) { return getPassedValue(argument, call); }),
          llvm::map_to_vector(outlined.sizes, [&](AtomId size) {
            return call.getSizes()[size];
          }));
      replacement->setDiscardableAttrs(call->getDiscardableAttrDictionary());
    }
    if (!edited.empty()) {
      abandoned.insert(op);
      call.erase();
    }
  }
  if (abandoned.empty())
    return false;
  for (einrt::CallOp call : getKernelCalls(module))
    abandoned.remove(symbols.lookup(call.getKernel()));
  for (Operation *kernel : abandoned)
    symbols.erase(kernel);
  eraseDeadOps(module);
  return true;
}
