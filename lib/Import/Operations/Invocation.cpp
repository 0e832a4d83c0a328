//===- Invocation.cpp - One entry of a list of operations -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Operations/Invocation.h"
#include "Dialect/Ein/Scalars.h"
#include "Support/Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

SmallVector<Tensor> Invocation::getInputs(size_t first) const {
  return llvm::map_to_vector(
      llvm::drop_begin(inputs, first),
      [](const SignedTensor &input) { return input.tensor; });
}

const llvm::json::Value *Invocation::find(StringRef name) const {
  readNames.push_back(name);
  return attributes.get(name);
}

void Invocation::reject(StringRef name, const Twine &expected) const {
  builder.fail("attribute '" + name + "' must be " + expected);
}

void Invocation::checkAllRead() const {
  for (const auto &[name, value] : attributes)
    if (!llvm::is_contained(readNames, StringRef(name)))
      builder.fail("there is no attribute '" + StringRef(name) + "'");
}

bool Invocation::getFlag(StringRef name, bool otherwise) const {
  if (find(name) && !attributes.getBoolean(name))
    reject(name, "true or false");
  return attributes.getBoolean(name).value_or(otherwise);
}

double Invocation::getFloat(StringRef name) const {
  if (!find(name) || !attributes.getNumber(name))
    reject(name, "a number");
  return attributes.getNumber(name).value_or(0);
}

StringRef Invocation::getString(StringRef name) const {
  if (!find(name) || !attributes.getString(name))
    reject(name, "a string");
  return attributes.getString(name).value_or("");
}

size_t Invocation::getChoice(StringRef name, ArrayRef<StringRef> words) const {
  const StringRef *found = llvm::find(words, getString(name));
  if (found != words.end())
    return found - words.begin();
  reject(name, "one of " + llvm::join(words, ", "));
  return 0;
}

Type Invocation::getElement(StringRef name) {
  auto names =
      llvm::map_to_vector(getAllElements(), [](const ElementInfo &info) {
        return StringRef(info.name);
      });
  const ElementInfo &info = getAllElements()[getChoice(name, names)];
  yieldsUnsigned = info.kind == 'u';
  return getType(builder.getContext(), info.element);
}

static std::optional<int64_t> readInRange(const llvm::json::Value *value,
                                          int64_t least, int64_t most) {
  std::optional<int64_t> number = value ? value->getAsInteger() : std::nullopt;
  return number && least <= *number && *number <= most ? number : std::nullopt;
}

int64_t Invocation::getInteger(StringRef name, int64_t least,
                               int64_t most) const {
  std::optional<int64_t> number = readInRange(find(name), least, most);
  if (!number)
    reject(name, "an integer from " + Twine(least) + " to " + Twine(most));
  return number.value_or(least);
}

SmallVector<int64_t> Invocation::getIntegers(StringRef name, size_t count,
                                             int64_t least,
                                             int64_t most) const {
  const llvm::json::Array *list =
      find(name) ? attributes.getArray(name) : nullptr;
  SmallVector<int64_t> numbers;
  if (list && list->size() == count)
    for (const llvm::json::Value &entry : *list)
      if (std::optional<int64_t> number = readInRange(&entry, least, most))
        numbers.push_back(*number);
  if (!list || list->size() != count || numbers.size() != count)
    reject(name, "a list of " + Twine(count) + " integers from " +
                     Twine(least) + " to " + Twine(most));
  numbers.resize(count, least);
  return numbers;
}

int64_t Invocation::getAxis(StringRef name) const {
  int64_t rank = (*this)[0].getRank();
  std::optional<int64_t> axis = readInRange(find(name), 0, rank - 1);
  if (!axis)
    reject(name, "an axis of a tensor of rank " + Twine(rank));
  return axis.value_or(0);
}

SmallVector<int64_t> Invocation::getAxes() const {
  const llvm::json::Array *list =
      find("axes") ? attributes.getArray("axes") : nullptr;
  int64_t rank = (*this)[0].getRank();
  SmallVector<int64_t> axes;
  if (list)
    for (const llvm::json::Value &entry : *list)
      if (std::optional<int64_t> axis = readInRange(&entry, 0, rank - 1);
          axis && !llvm::is_contained(axes, *axis))
        axes.push_back(*axis);
  if (!list || list->size() != axes.size())
    reject("axes", "distinct axes of a tensor of rank " + Twine(rank));
  return axes;
}

/// Applies one of Python's operators. Gives null for any other name.
static Extent combineExtents(StringRef name, Extent lhs, Extent rhs) {
  if (name == "+" || name == "-")
    return name == "+" ? lhs + rhs : lhs - rhs;
  if (name == "*")
    return lhs * rhs;
  if (name == "min" || name == "max")
    return name == "min" ? minOf(lhs, rhs) : maxOf(lhs, rhs);
  if (name != "//" && name != "%")
    return {};
  Extent quotient = lhs / rhs;
  Extent isNegative = lhs.getPool().simplify((lt(lhs, 0) & gt(rhs, 0)) |
                                             (gt(lhs, 0) & lt(rhs, 0)));
  quotient = quotient - (isNegative & ne(quotient * rhs, lhs));
  return name == "//" ? quotient : lhs - quotient * rhs;
}

Extent Invocation::readExtent(const llvm::json::Value &value) const {
  // MLIR takes the least integer for the mark of a dynamic extent.
  if (std::optional<int64_t> number =
          readInRange(&value, -INT64_MAX, INT64_MAX))
    return builder.constant(*number);
  const llvm::json::Array *list = value.getAsArray();
  if (!list || list->size() < 2)
    return {};
  StringRef name = list->front().getAsString().value_or("");
  if (name == "symbol" && list->size() == 2) {
    std::optional<int64_t> index =
        readInRange(&list->back(), 0, llvm::size(symbols) - 1);
    return index ? symbols[*index] : Extent();
  }
  Extent result = readExtent((*list)[1]);
  for (const llvm::json::Value &entry : llvm::drop_begin(*list, 2)) {
    Extent operand = readExtent(entry);
    if (!result || !operand)
      return {};
    result = combineExtents(name, result, operand);
  }
  return list->size() > 2 ? result : Extent();
}

Extent Invocation::getExtent(StringRef name) const {
  const llvm::json::Value *value = find(name);
  if (Extent extent = value ? readExtent(*value) : Extent())
    return builder.getPool().simplify(extent);
  reject(name, "an extent");
  return builder.constant(1);
}

Shape Invocation::getExtents(StringRef name,
                             std::optional<size_t> count) const {
  const llvm::json::Array *list =
      find(name) ? attributes.getArray(name) : nullptr;
  Shape extents;
  if (list && list->size() <= kMaxRank)
    for (const llvm::json::Value &entry : *list)
      if (Extent extent = readExtent(entry))
        extents.push_back(builder.getPool().simplify(extent));
  if (list && extents.size() == list->size() &&
      extents.size() == count.value_or(extents.size()))
    return extents;
  reject(name, "a list of " +
                   (count ? llvm::utostr(*count)
                          : "at most " + llvm::itostr(kMaxRank)) +
                   " extents");
  return Shape(count.value_or(0), builder.constant(1));
}

Shape Invocation::getShape(std::optional<size_t> rank) const {
  Shape shape = getExtents("shape", rank);
  for (Extent extent : shape)
    builder.require(ge(extent, 0), "shape ", shape, " has a negative extent");
  builder.require(builder.getPool().apply(AtomKind::ProductFits, shape),
                  "shape ", shape, " has too many elements");
  return builder.hasFailed() ? Shape(shape.size(), builder.constant(1)) : shape;
}
