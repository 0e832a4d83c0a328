//===- HostBuilder.h - Builds the code around kernels -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CONVERSION_HOST_HOSTBUILDER_H
#define EINC_LIB_CONVERSION_HOST_HOSTBUILDER_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ein {

/// Builds the LLVM ops that report errors and allocate memory. They call only
/// the C library and the functions of `Helpers.c`. In a library, each
/// function's last argument is the `EincCall`; otherwise a failure ends the
/// process.
class HostBuilder {
public:
  HostBuilder(ModuleOp module, bool isLibrary);

  ImplicitLocOpBuilder builder;
  const bool isLibrary;
  const Type pointer, i64, i32;
  LLVMTypeConverter converter;

  /// Casts a value to its type in the LLVM dialect.
  Value convert(Value value);
  /// Replaces an op by values of the LLVM dialect's types.
  void replace(Operation *op, ValueRange values);

  Value getInt(int64_t value, Type type = {});
  /// The address of a constant C string, or array of 64-bit words.
  Value getString(StringRef text);
  Value getWords(ArrayRef<int64_t> words);
  /// The address of the `index`th 64-bit word.
  Value getWord(Value base, int64_t index);
  /// The address of the `EincCall`, or a null pointer outside a library.
  Value getCall();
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

  Value allocate(Value bytes);
  void release(Value memory);

private:
  LLVM::LLVMFuncOp declare(StringRef name, Type result, TypeRange arguments,
                           bool isVariadic = false);
  Value addConstant(Type type, Attribute value);

  SymbolTable symbols;
  unsigned numConstants = 0;
};

} // namespace mlir::ein

#endif // EINC_LIB_CONVERSION_HOST_HOSTBUILDER_H
