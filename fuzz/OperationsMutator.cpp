//===- OperationsMutator.cpp - Changes one entry of a list ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mutator.h"
#include "Support/Element.h"

#include "llvm/Support/JSON.h"

using namespace mlir::ein;
namespace json = llvm::json;

static void collectValues(json::Value &value,
                          std::vector<json::Value *> &values) {
  values.push_back(&value);
  if (json::Array *array = value.getAsArray())
    for (json::Value &entry : *array)
      collectValues(entry, values);
}

/// Leaves out the frame of the list, since a change there is refused at once.
static std::vector<json::Value *> collectEntries(json::Object &list) {
  constexpr size_t kInputs = 1, kAttributes = 2;
  std::vector<json::Value *> values;
  auto collectMembers = [&](json::Value &value) {
    if (json::Object *object = value.getAsObject())
      for (auto &[name, member] : *object)
        collectValues(member, values);
  };
  if (json::Array *symbols = list.getArray("symbols"))
    llvm::for_each(*symbols, collectMembers);
  if (json::Array *operations = list.getArray("operations"))
    for (json::Value &operation : *operations)
      if (json::Array *fields = operation.getAsArray();
          fields && fields->size() > kAttributes) {
        if ((*fields)[kInputs] != json::Array())
          collectValues((*fields)[kInputs], values);
        collectMembers((*fields)[kAttributes]);
      }
  return values;
}

static json::Value drawExtent(Mutator &mutator) {
  constexpr const char *kOperators[] = {"+", "-", "*", "//", "%", "min", "max"};
  if (!mutator.oneIn(4))
    return mutator.drawInteger();
  if (mutator.oneIn(2))
    return {"symbol", mutator.below(2)};
  return {mutator.pick(kOperators), drawExtent(mutator), drawExtent(mutator)};
}

/// Gives a value another of its kind, which may be a copy of `other`.
static void changeValue(Mutator &mutator, json::Value &value,
                        json::Value other) {
  json::Array *array = value.getAsArray();
  auto isNamed = [&](const ElementInfo &info) {
    return value.getAsString() == llvm::StringRef(info.name);
  };
  if (value.getAsBoolean())
    value = !*value.getAsBoolean();
  else if (value.getAsInteger())
    value = drawExtent(mutator);
  else if (llvm::any_of(getAllElements(), isNamed))
    value = std::string(mutator.pick(getAllElements()).name);
  else if (!array || mutator.oneIn(4))
    value = std::move(other);
  else if (array->empty())
    array->push_back(drawExtent(mutator));
  else if (mutator.oneIn(2))
    array->push_back(mutator.pick(*array));
  else
    array->erase(array->begin() + mutator.below(array->size()));
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  Mutator mutator(seed);
  return mutator.run(data, size, maxSize, [&](llvm::StringRef text) {
    std::string changed;
    std::optional<json::Value> list =
        llvm::expectedToOptional(json::parse(text));
    std::vector<json::Value *> values;
    if (list && list->getAsObject())
      values = collectEntries(*list->getAsObject());
    if (values.empty())
      return changed;
    json::Value &value = *mutator.pick(values);
    llvm::erase_if(values, [&](json::Value *other) {
      return other->kind() != value.kind();
    });
    changeValue(mutator, value, *mutator.pick(values));
    llvm::raw_string_ostream(changed) << *list;
    return changed;
  });
}
