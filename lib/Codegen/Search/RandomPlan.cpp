//===- RandomPlan.cpp - Random plans, for testing -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Search/RandomPlan.h"

#include "Dialect/EinRT/EinRTOps.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
class Mutator {
public:
  Mutator(MLIRContext *context, std::mt19937_64 &random)
      : builder(context), random(random) {}

  /// Changes one number, flag or list somewhere in the value.
  Attribute mutate(Attribute value);

private:
  size_t pick(size_t count) { return random() % count; }
  /// Draws a limit on bytes, from 0 to more than a test's tensors take.
  int64_t drawBytes() { return int64_t(1) << pick(26) >> 1; }
  int64_t mutateNumber(int64_t number);
  Attribute mutateList(ArrayAttr list);
  Attribute mutateFields(DictionaryAttr fields);

  Builder builder;
  std::mt19937_64 &random;
};
} // namespace

int64_t Mutator::mutateNumber(int64_t number) {
  // Prefer small values: they are valid loop indices, and as sizes they leave
  // partial tiles in small test tensors.
  constexpr int64_t kSmall[] = {-1, 0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 16};
  if (pick(4) > 0)
    return kSmall[pick(std::size(kSmall))];
  int64_t nearby[] = {number - 1, number + 1, number / 2, number * 2};
  return nearby[pick(std::size(nearby))];
}

Attribute Mutator::mutateList(ArrayAttr list) {
  SmallVector<Attribute> entries(list.getValue());
  enum Change : uint8_t { Append, Erase, Shuffle, Descend };
  switch (entries.empty() ? Append : std::min<size_t>(pick(8), Descend)) {
  case Append:
    entries.push_back(builder.getI64IntegerAttr(mutateNumber(0)));
    break;
  case Erase:
    entries.erase(entries.begin() + pick(entries.size()));
    break;
  case Shuffle:
    llvm::shuffle(entries.begin(), entries.end(), random);
    break;
  default:
    Attribute &entry = entries[pick(entries.size())];
    entry = mutate(entry);
  }
  return builder.getArrayAttr(entries);
}

/// The number of fields in a value, so that each is changed equally often.
static size_t countFields(Attribute value) {
  size_t count = 0;
  if (auto fields = dyn_cast<DictionaryAttr>(value))
    for (NamedAttribute field : fields)
      count += countFields(field.getValue());
  else if (auto list = dyn_cast<ArrayAttr>(value))
    for (Attribute entry : list)
      count += countFields(entry);
  else if (auto plan = dyn_cast<einrt::PlanAttr>(value))
    count = countFields(plan.getFields());
  return std::max<size_t>(count, 1);
}

Attribute Mutator::mutateFields(DictionaryAttr fields) {
  NamedAttrList entries(fields);
  size_t chosen = pick(countFields(fields));
  for (NamedAttribute field : fields) {
    if (size_t count = countFields(field.getValue()); chosen >= count) {
      chosen -= count;
      continue;
    }
    // Now and then a field is dropped, which gives it its default.
    if (pick(32) == 0)
      entries.erase(field.getName());
    else if (field.getName().getValue().contains("bytes"))
      entries.set(field.getName(), builder.getI64IntegerAttr(drawBytes()));
    else
      entries.set(field.getName(), mutate(field.getValue()));
    break;
  }
  return entries.getDictionary(fields.getContext());
}

Attribute Mutator::mutate(Attribute value) {
  if (auto flag = dyn_cast<BoolAttr>(value))
    return builder.getBoolAttr(!flag.getValue());
  if (auto number = dyn_cast<IntegerAttr>(value))
    return builder.getI64IntegerAttr(mutateNumber(number.getInt()));
  if (auto list = dyn_cast<ArrayAttr>(value))
    return mutateList(list);
  if (auto plan = dyn_cast<einrt::PlanAttr>(value))
    return builder.getAttr<einrt::PlanAttr>(
        plan.getFamily(), cast<DictionaryAttr>(mutate(plan.getFields())));
  return mutateFields(cast<DictionaryAttr>(value));
}

DictionaryAttr
codegen::mutatePlan(DictionaryAttr fields, std::mt19937_64 &random,
                    function_ref<DictionaryAttr(DictionaryAttr)> expand) {
  // Up to this many tries for each field leave little of the first plan.
  constexpr size_t kMaxTriesPerField = 3;
  Mutator mutator(fields.getContext(), random);
  fields = expand(fields);
  for (size_t tries = random() % (kMaxTriesPerField * countFields(fields));
       tries > 0; --tries) {
    // Some fields are valid only if they change together with another.
    Attribute changed = mutator.mutate(fields);
    if (random() % 2 == 0)
      changed = mutator.mutate(changed);
    if (DictionaryAttr valid = expand(cast<DictionaryAttr>(changed)))
      fields = valid;
  }
  return fields;
}
