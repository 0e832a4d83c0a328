//===- Settings.cpp - A machine as text -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Family.h"
#include "Machine/Machine.h"

#include <charconv>

using namespace mlir;
using namespace mlir::ein;

/// Calls `visit` with the name, the place and the valid range of each number
/// that a setting may give. The ranges reach well beyond any real machine, and
/// keep the planners' arithmetic from overflowing.
template <typename MachineType, typename Visit>
static void forEachNumber(MachineType &machine, Visit visit) {
  constexpr int64_t kMaxCount = 1 << 16, kKiB = 1 << 10, kMiB = 1 << 20;
  visit("cores", machine.topology.cores, 1, kMaxCount);
  visit("threads-per-core", machine.topology.threadsPerCore, 1, kMaxCount);
  visit("cores-per-level3", machine.topology.coresPerLevel3, 1, kMaxCount);
  visit("nodes", machine.topology.nodes, 1, kMaxCount);
  visit("level1-bytes", machine.level1Bytes, kKiB, 64 * kMiB);
  visit("level2-bytes", machine.level2Bytes, 16 * kKiB, 1024 * kMiB);
  visit("level3-bytes", machine.level3Bytes, 16 * kKiB, kMaxCount * kMiB);
}

/// Removes the text up to a separator, and the separator, and returns the text.
static std::string_view takeUntil(char separator, std::string_view &text) {
  std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

static MaybeError setFamily(Machine &machine, std::string_view name) {
  std::string known;
  for (const CpuFamily *family : getCpuFamilies()) {
    if (family->name == name) {
      machine.family = family->name;
      family->adjust(machine.rates = {});
      return std::nullopt;
    }
    known.append(known.empty() ? "" : ", ").append(family->name);
  }
  return invalid("the family '", name, "' is none of ", known);
}

static MaybeError readFeatures(Machine &machine, std::string_view list) {
  ArrayRef<std::string_view> names = getFeatureNames(machine.architecture);
  uint64_t bits = 0;
  while (!list.empty()) {
    std::string_view name = takeUntil('+', list);
    const std::string_view *found = llvm::find(names, name);
    if (found == names.end())
      return invalid("'", name, "' is no feature that Einc uses on ",
                     machine.cpu);
    bits |= uint64_t(1) << (found - names.begin());
  }
  machine.setFeatures(bits);
  return std::nullopt;
}

static MaybeError setNumber(Machine &machine, std::string_view name,
                            std::string_view text) {
  int64_t number = 0;
  const char *end = text.data() + text.size();
  bool isNumber = std::from_chars(text.data(), end, number).ptr == end;
  std::string known;
  std::optional<MaybeError> outcome;
  forEachNumber(machine, [&](std::string_view own, auto &place, int64_t least,
                             int64_t most) {
    known.append(own).append(", ");
    if (own != name)
      return;
    outcome.emplace();
    if (isNumber && number >= least && number <= most)
      place = static_cast<std::decay_t<decltype(place)>>(number);
    else
      *outcome = invalid(name, " must be from ", least, " to ", most, ", not '",
                         text, "'");
  });
  return outcome.value_or(invalid("the setting '", name, "' is none of ", known,
                                  "family and features"));
}

MaybeError Machine::apply(std::string_view settings) {
  while (!settings.empty()) {
    std::string_view value = takeUntil(':', settings),
                     name = takeUntil('=', value);
    if (MaybeError error = name == "family"     ? setFamily(*this, value)
                           : name == "features" ? readFeatures(*this, value)
                                                : setNumber(*this, name, value))
      return error;
  }
  return std::nullopt;
}

std::string Machine::str() const {
  std::string text = cpu + ":features=";
  for (std::string_view name : getFeatureNames(architecture))
    if (has(name))
      text.append(text.back() == '=' ? "" : "+").append(name);
  text.append(":family=").append(family);
  forEachNumber(*this, [&](std::string_view name, auto number, auto...) {
    text.append(":").append(name).append("=").append(
        std::to_string(static_cast<int64_t>(number)));
  });
  return text;
}
