//===- Invocation.h - One entry of a list of operations ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_OPERATIONS_INVOCATION_H
#define EINC_LIB_IMPORT_OPERATIONS_INVOCATION_H

#include "Builder/Tensor.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

namespace mlir::ein::importer {

/// The IR's integers are signless, so their sign travels beside them.
struct SignedTensor {
  Tensor tensor;
  bool isUnsigned = false;
};

/// An operation's inputs and attributes. A faulty attribute fails the builder.
/// Its accessor then still gives something that is safe to go on with, such as
/// a list of the expected length, except where it says otherwise.
class Invocation {
public:
  Invocation(TensorBuilder &builder, const llvm::json::Object &attributes,
             ArrayRef<Extent> symbols)
      : builder(builder), attributes(attributes), symbols(symbols) {}

  Tensor operator[](size_t input) const { return inputs[input].tensor; }
  /// The inputs from one on.
  SmallVector<Tensor> getInputs(size_t first = 0) const;
  /// Whether the last input holds unsigned integers or booleans.
  bool isUnsigned() const {
    return inputs.back().isUnsigned ||
           inputs.back().tensor.getElement().isInteger(1);
  }

  /// Null if the attribute is absent.
  const llvm::json::Value *find(StringRef name) const;
  /// Fails the builder with what an attribute must be.
  void reject(StringRef name, const Twine &expected) const;
  /// Fails if an attribute has not been asked for, as a misspelt one has not.
  void checkAllRead() const;

  bool getFlag(StringRef name, bool otherwise = false) const;
  double getFloat(StringRef name) const;
  StringRef getString(StringRef name) const;
  /// The position of the attribute among some words.
  size_t getChoice(StringRef name, ArrayRef<StringRef> words) const;
  /// Gives the signless type, and makes the result unsigned if the named one
  /// is.
  Type getElement(StringRef name);
  int64_t getInteger(StringRef name, int64_t least, int64_t most) const;
  SmallVector<int64_t> getIntegers(StringRef name, size_t count, int64_t least,
                                   int64_t most) const;
  /// An axis of the first input. After a fault, that may have no axis at all.
  int64_t getAxis(StringRef name = "axis") const;
  /// Distinct axes of the first input.
  SmallVector<int64_t> getAxes() const;
  Extent getExtent(StringRef name) const;
  /// Without a count, there may be as many as a tensor has axes.
  Shape getExtents(StringRef name, std::optional<size_t> count = {}) const;
  /// The attribute "shape", whose extents may not be negative.
  Shape getShape(std::optional<size_t> rank = {}) const;

  TensorBuilder &builder;
  SmallVector<SignedTensor> inputs;
  /// By default, the first result has the sign of the data, if it has its type.
  std::optional<bool> yieldsUnsigned;
  /// The results after the first, which are never unsigned.
  SmallVector<Tensor> moreResults;

private:
  /// Null if the value is no extent.
  Extent readExtent(const llvm::json::Value &value) const;

  const llvm::json::Object &attributes;
  ArrayRef<Extent> symbols;
  mutable SmallVector<StringRef> readNames;
};

/// The row of one operation.
struct Translation {
  /// A letter for each input. A last '+' repeats the letter before it, and a
  /// '?' makes that optional.
  ///   x  Data, all of one element type.
  ///   w  Data that is widened if it is halves. A first result of floats is
  ///      rounded back.
  ///   b  Booleans.
  ///   i  Indices of any integer type, which become `i64`.
  StringRef inputs;
  /// What the data may be: (b)ooleans, (i)ntegers, (f)loats, (c)omplex numbers.
  StringRef kinds;
  /// Gives the first result. That is null if there is none, and may be after a
  /// fault.
  std::function<Tensor(Invocation &)> build;
};
using Translations = llvm::StringMap<Translation>;

void addPointwiseTranslations(Translations &table);
void addViewTranslations(Translations &table);
void addLookupTranslations(Translations &table);
void addReductionTranslations(Translations &table);
void addLayerTranslations(Translations &table);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_OPERATIONS_INVOCATION_H
