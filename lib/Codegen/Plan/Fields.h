//===- Fields.h - Plans as dictionaries -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each record of a plan lists its fields once, in a method `mapFields`. That
// one list reads the record from a plan attribute and writes it to one.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_CODEGEN_PLAN_FIELDS_H
#define EINC_LIB_CODEGEN_PLAN_FIELDS_H

#include "Plan/Checker.h"
#include "Problem/Problem.h"

namespace mlir::ein::codegen {

/// A size that leaves a loop in one piece. The IR writes it as 0.
constexpr int64_t kWhole = 1LL << 60;

/// Reads or writes the fields of one dictionary. A field that a dictionary
/// lacks has its default, and the defaults make a valid but scalar plan.
class Fields {
public:
  using Mapping = function_ref<void(Fields &)>;

  /// Reads the fields of a plan for a nest with so many axes, and refuses
  /// values that are out of range, and names that the mapping does not have.
  static bool read(DictionaryAttr dictionary, size_t numAxes, Checker &checker,
                   Mapping mapping);
  /// Writes the fields that differ from their defaults, or all of them.
  static DictionaryAttr write(MLIRContext *context, Mapping mapping,
                              bool includesDefaults = false);

  /// Writes another dictionary, with defaults if this one has them.
  DictionaryAttr writeAlike(Mapping mapping) {
    return write(builder.getContext(), mapping, includesDefaults);
  }

  void mapFlag(StringRef name, bool &flag);
  /// The default is the least of the allowed numbers, unless one is given.
  void mapNumber(StringRef name, int64_t &number, Interval allowed,
                 std::optional<int64_t> byDefault = std::nullopt);
  /// A list of distinct numbers, each below `limit`.
  void mapIndices(StringRef name, AxisSizes &indices, int64_t limit);
  void mapAxis(StringRef name, Axis &axis);
  void mapAxes(StringRef name, Axes &axes);
  void mapAxisGroups(StringRef name, SmallVectorImpl<Axes> &groups);
  /// A positive number for each axis, or `kWhole` if that is the default.
  void mapSizes(StringRef name, AxisSizes &sizes, int64_t byDefault);
  /// A list of attributes that the caller interprets.
  void mapList(StringRef name, SmallVectorImpl<Attribute> &list);

  /// A nested dictionary, which may describe a nest with more axes.
  void mapGroup(StringRef name, Mapping mapping, size_t addedAxes = 0);
  template <typename Record>
  void mapRecord(StringRef name, Record &record) {
    mapGroup(name, [&](Fields &fields) { record.mapFields(fields); });
  }
  template <typename Record>
  void mapOptional(StringRef name, std::optional<Record> &record) {
    if (checker && entries.get(name))
      record.emplace();
    if (!record)
      return;
    mapRecord(name, *record);
    if (!checker && !entries.get(name))
      entries.set(name, builder.getDictionaryAttr({}));
  }

private:
  explicit Fields(MLIRContext *context) : builder(context) {}

  /// Removes a field from those that are left to read. Null if there is none.
  template <typename Attr>
  Attr take(StringRef name, StringRef kind);
  void put(StringRef name, Attribute value, bool isDefault);
  bool readNumbers(StringRef name, ArrayAttr list, AxisSizes &numbers);
  void readAxes(StringRef name, ArrayAttr list, Axes &axes);
  Attribute getLoops(ArrayRef<Axis> axes);

  Builder builder;
  /// The fields that are left to read, or those that have been written.
  NamedAttrList entries;
  /// This gets the errors while reading, and is null while writing.
  Checker *checker = nullptr;
  size_t numAxes = 0;
  bool includesDefaults = false;
};

/// Sorts axes as an order in a plan has them. Those it omits come first.
Axes arrange(Axes axes, ArrayRef<Axis> order);

} // namespace mlir::ein::codegen

#endif // EINC_LIB_CODEGEN_PLAN_FIELDS_H
