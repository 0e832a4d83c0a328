//===- Fields.cpp - Plans as dictionaries ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Plan/Fields.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

bool Fields::read(DictionaryAttr dictionary, size_t numAxes, Checker &checker,
                  Mapping mapping) {
  Fields fields(dictionary.getContext());
  fields.entries = NamedAttrList(dictionary);
  fields.checker = &checker;
  fields.numAxes = numAxes;
  mapping(fields);
  for (NamedAttribute unread : fields.entries)
    checker.require(false, unread.getName().getValue(), "is no field here");
  return checker.passes();
}

DictionaryAttr Fields::write(MLIRContext *context, Mapping mapping,
                             bool includesDefaults) {
  Fields fields(context);
  fields.includesDefaults = includesDefaults;
  mapping(fields);
  return fields.entries.getDictionary(context);
}

template <typename Attr>
Attr Fields::take(StringRef name, StringRef kind) {
  Attribute value = entries.erase(name);
  checker->require(!value || isa<Attr>(value), name, "must be " + kind);
  return dyn_cast_or_null<Attr>(value);
}

void Fields::put(StringRef name, Attribute value, bool isDefault) {
  if (includesDefaults || !isDefault)
    entries.set(name, value);
}

static std::optional<int64_t> getPlanNumber(Attribute value) {
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer && integer.getType().isSignlessInteger(64)
             ? std::optional(integer.getInt())
             : std::nullopt;
}

void Fields::mapFlag(StringRef name, bool &flag) {
  if (!checker)
    return put(name, builder.getBoolAttr(flag), !flag);
  auto value = take<BoolAttr>(name, "true or false");
  flag = value && value.getValue();
}

void Fields::mapNumber(StringRef name, int64_t &number, Interval allowed,
                       std::optional<int64_t> byDefault) {
  int64_t usual = byDefault.value_or(allowed.lower);
  if (!checker)
    return put(name, builder.getI64IntegerAttr(number), number == usual);
  Attribute value = entries.erase(name);
  std::optional<int64_t> given = value ? getPlanNumber(value) : usual;
  number = checker->require(given && allowed.contains(*given), name,
                            "must be a number from " + Twine(allowed.lower) +
                                " to " + Twine(allowed.upper))
               ? *given
               : usual;
}

bool Fields::readNumbers(StringRef name, ArrayAttr list, AxisSizes &numbers) {
  numbers.clear();
  for (Attribute entry : list ? list.getValue() : ArrayRef<Attribute>()) {
    std::optional<int64_t> number = getPlanNumber(entry);
    if (!checker->require(number >= 0 && number < kWhole, name,
                          "must hold only numbers from 0 to 2^60 - 1"))
      return false;
    numbers.push_back(*number);
  }
  return true;
}

static bool areDistinctBelow(ArrayRef<int64_t> numbers, int64_t limit) {
  return llvm::all_of(numbers, [&](int64_t number) {
    return number < limit && llvm::count(numbers, number) == 1;
  });
}

void Fields::mapIndices(StringRef name, AxisSizes &indices, int64_t limit) {
  if (!checker)
    return put(name, builder.getI64ArrayAttr(indices), indices.empty());
  readNumbers(name, take<ArrayAttr>(name, "a list"), indices);
  checker->require(areDistinctBelow(indices, limit), name,
                   "must hold distinct numbers below " + Twine(limit));
}

void Fields::mapAxis(StringRef name, Axis &axis) {
  int64_t loop = getLoop(axis);
  mapNumber(name, loop, {getLoop(kNoAxis), getLoop(numAxes - 1)});
  axis = getAxis(loop);
}

Attribute Fields::getLoops(ArrayRef<Axis> axes) {
  return builder.getI64ArrayAttr(llvm::map_to_vector(axes, getLoop));
}

void Fields::readAxes(StringRef name, ArrayAttr list, Axes &axes) {
  AxisSizes loops;
  readNumbers(name, list, loops);
  int64_t numLoops = getLoop(numAxes);
  if (checker->require(areDistinctBelow(loops, numLoops), name,
                       "must hold distinct loops below " + Twine(numLoops)))
    axes = llvm::map_to_vector(loops, getAxis);
}

void Fields::mapAxes(StringRef name, Axes &axes) {
  if (checker)
    readAxes(name, take<ArrayAttr>(name, "a list"), axes);
  else
    put(name, getLoops(axes), axes.empty());
}

void Fields::mapAxisGroups(StringRef name, SmallVectorImpl<Axes> &groups) {
  SmallVector<Attribute> lists = llvm::map_to_vector(
      groups, [&](const Axes &group) { return getLoops(group); });
  mapList(name, lists);
  if (!checker)
    return;
  groups.clear();
  for (Attribute list : lists)
    if (checker->require(isa<ArrayAttr>(list), name, "must hold lists"))
      readAxes(name, cast<ArrayAttr>(list), groups.emplace_back());
}

void Fields::mapSizes(StringRef name, AxisSizes &sizes, int64_t byDefault) {
  if (!checker) {
    AxisSizes perLoop(llvm::drop_begin(sizes));
    bool isDefault = llvm::count(perLoop, byDefault) == llvm::size(perLoop);
    for (int64_t &size : perLoop)
      size = size >= kWhole ? 0 : size;
    return put(name, builder.getI64ArrayAttr(perLoop), isDefault);
  }
  auto list = take<ArrayAttr>(name, "a list");
  AxisSizes perLoop;
  sizes.assign(numAxes, byDefault);
  if (!list || !readNumbers(name, list, perLoop) ||
      !checker->require(perLoop.size() + 1 == numAxes, name,
                        "must have one entry for each of the " +
                            Twine(numAxes - 1) + " loops"))
    return;
  for (auto [size, given] : llvm::zip(llvm::drop_begin(sizes), perLoop))
    if (checker->require(given > 0 || byDefault == kWhole, name,
                         "must not hold 0"))
      size = given > 0 ? given : kWhole;
}

void Fields::mapList(StringRef name, SmallVectorImpl<Attribute> &list) {
  if (!checker)
    return put(name, builder.getArrayAttr(list), list.empty());
  list.clear();
  if (auto given = take<ArrayAttr>(name, "a list"))
    llvm::append_range(list, given);
}

void Fields::mapGroup(StringRef name, Mapping mapping, size_t addedAxes) {
  if (!checker) {
    DictionaryAttr group = writeAlike(mapping);
    return put(name, group, group.empty());
  }
  auto group = take<DictionaryAttr>(name, "a dictionary");
  checker->within(name, [&] {
    read(group ? group : builder.getDictionaryAttr({}), numAxes + addedAxes,
         *checker, mapping);
  });
}

Axes codegen::arrange(Axes axes, ArrayRef<Axis> order) {
  auto getRank = [&](Axis axis) {
    const Axis *place = llvm::find(order, axis);
    return place == order.end() ? -1 : place - order.begin();
  };
  llvm::stable_sort(
      axes, [&](Axis lhs, Axis rhs) { return getRank(lhs) < getRank(rhs); });
  return axes;
}
