//===- Runtime.h - What generated code needs around kernels ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_CONVERSION_RUNTIME_H
#define EINC_CONVERSION_RUNTIME_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Builds the LLVM ops that report errors, allocate memory and start threads.
/// They call only the C library and OpenMP's entry points. In a library, each
/// function's last argument is the `EincCall`; otherwise a failure ends the
/// process.
class Runtime {
public:
  Runtime(ModuleOp module, bool isLibrary);

  ImplicitLocOpBuilder builder;
  const bool isLibrary;
  const Type pointer, i64, i32;

  Value getInt(int64_t value, Type type = {});
  /// The address of the `index`th 64-bit word.
  Value getWord(Value base, int64_t index);
  /// The address of a member of the `EincCall`.
  Value getMember(size_t offset);
  Value load(Type type, Value address);
  Value compare(LLVM::ICmpPredicate predicate, Value lhs, Value rhs);
  /// Calls a function, and declares it first if the module lacks it.
  Value call(StringRef name, Type result, ValueRange arguments);
  LLVM::LLVMFuncOp createFunction(const Twine &name, Type result,
                                  ArrayRef<Type> arguments);

  /// Builds both branches, and goes on after them with their result.
  Value choose(Value condition, function_ref<Value()> ifTrue,
               function_ref<Value()> ifFalse);
  /// Runs `leave`, then leaves the function, unless the condition holds.
  void returnUnless(Value condition, function_ref<void()> leave);
  /// Fails unless the condition holds. A number goes between each two pieces.
  void check(Value condition, ArrayRef<std::string> pieces, ValueRange numbers);
  /// Whether the call has not failed.
  Value isSound();

  /// Records where the calling thread's stack ends, for `checkStack`.
  void measureStack();
  /// Fails if the stack is nearly used up.
  void checkStack();

  Value allocate(Value bytes);
  void release(Value memory);
  /// Releases what the call still holds.
  void releaseAll();

  Value getThreads();
  /// Has up to `threads` threads, the current one among them, call the worker.
  void runInParallel(LLVM::LLVMFuncOp worker, Value data, Value threads);

private:
  LLVM::LLVMFuncOp declare(StringRef name, Type result, TypeRange arguments,
                           bool isVariadic = false);
  Value getString(StringRef text);

  /// Builds a test of whether an OpenMP function is present. Outside a library,
  /// the code links to it weakly; in one, the test is always true.
  Value isLinked(LLVM::LLVMFuncOp function);

  ModuleOp module;
  SymbolTable symbols;
  unsigned numStrings = 0;
};

} // namespace mlir::ein

#endif // EINC_CONVERSION_RUNTIME_H
