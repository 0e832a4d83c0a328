//===- Update.cpp - The instructions of micro-kernels ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Machine/Machine.h"

using namespace mlir;
using namespace mlir::ein;

ArrayRef<Update> ein::getAllUpdates() {
  using E = Element;
  constexpr auto kX86 = Architecture::X86_64, kArm = Architecture::AArch64;
  constexpr auto kMax = Semiring::MaxPlus, kMin = Semiring::MinPlus,
                 kUMax = Semiring::UnsignedMaxPlus,
                 kUMin = Semiring::UnsignedMinPlus;
  constexpr auto of = [](Element element, Semiring semiring) {
    return Arithmetic{element, element, element, semiring};
  };
  // Cores since Skylake, Zen and Neoverse N1 start two floating-point
  // multiply-adds in each cycle, or one integer multiply with its add. A CPU's
  // own dot products of bytes have not been timed apart, and count as the
  // latter. So does an addition followed by a maximum or a minimum. The
  // portable dot products were timed in large matrix products on Zen 3.
  // Zen 5 starts as many dot products of `bf16` as multiply-adds, and Arm's are
  // taken to do the same.
  // clang-format off
  static constexpr Update kUpdates[] = {
    // name       where  feature       lhs      rhs      total    bytes depth cycles
    {"fma",       {},    "",           {E::F16,  E::F16,  E::F16},  0, 1, 0.5},
    {"fma",       {},    "",           {E::BF16, E::BF16, E::BF16}, 0, 1, 0.5},
    {"fma",       {},    "",           {E::F32,  E::F32,  E::F32},  0, 1, 0.5},
    {"fma",       {},    "",           {E::F64,  E::F64,  E::F64},  0, 1, 0.5},
    {"mul_add",   {},    "",           {E::I8,   E::I8,   E::I8},   0, 1, 1},
    {"mul_add",   {},    "",           {E::I16,  E::I16,  E::I16},  0, 1, 1},
    {"mul_add",   {},    "",           {E::I32,  E::I32,  E::I32},  0, 1, 1},
    {"mul_add",   {},    "",           {E::I64,  E::I64,  E::I64},  0, 1, 1},
    {"and_or",    {},    "",           {E::I1,   E::I1,   E::I1},   0, 1, 1},
    {"vpdpbusd",  kX86,  "avx512vnni", {E::U8,   E::I8,   E::I32}, 64, 4, 1},
    {"vpdpbusd",  kX86,  "avxvnni",    {E::U8,   E::I8,   E::I32}, 32, 4, 1},
    {"usdot",     kArm,  "i8mm",       {E::U8,   E::I8,   E::I32}, 16, 4, 1},
    {"dot_u8_i8", {},    "",           {E::U8,   E::I8,   E::I32},  0, 4, 2.4},
    {"sdot",      kArm,  "dotprod",    {E::I8,   E::I8,   E::I32}, 16, 4, 1},
    {"dot_i8_i8", {},    "",           {E::I8,   E::I8,   E::I32},  0, 4, 2.4},
    {"udot",      kArm,  "dotprod",    {E::U8,   E::U8,   E::I32}, 16, 4, 1},
    {"dot_u8_u8", {},    "",           {E::U8,   E::U8,   E::I32},  0, 4, 2.4},
    {"max_add",   {},    "",           of(E::F32, kMax),            0, 1, 1},
    {"max_add",   {},    "",           of(E::F64, kMax),            0, 1, 1},
    {"max_add",   {},    "",           of(E::I8, kMax),             0, 1, 1},
    {"max_add",   {},    "",           of(E::I16, kMax),            0, 1, 1},
    {"max_add",   {},    "",           of(E::I32, kMax),            0, 1, 1},
    {"max_add",   {},    "",           of(E::I64, kMax),            0, 1, 1},
    {"min_add",   {},    "",           of(E::F32, kMin),            0, 1, 1},
    {"min_add",   {},    "",           of(E::F64, kMin),            0, 1, 1},
    {"min_add",   {},    "",           of(E::I8, kMin),             0, 1, 1},
    {"min_add",   {},    "",           of(E::I16, kMin),            0, 1, 1},
    {"min_add",   {},    "",           of(E::I32, kMin),            0, 1, 1},
    {"min_add",   {},    "",           of(E::I64, kMin),            0, 1, 1},
    {"umax_add",  {},    "",           of(E::I8, kUMax),            0, 1, 1},
    {"umax_add",  {},    "",           of(E::I16, kUMax),           0, 1, 1},
    {"umax_add",  {},    "",           of(E::I32, kUMax),           0, 1, 1},
    {"umax_add",  {},    "",           of(E::I64, kUMax),           0, 1, 1},
    {"umin_add",  {},    "",           of(E::I8, kUMin),            0, 1, 1},
    {"umin_add",  {},    "",           of(E::I16, kUMin),           0, 1, 1},
    {"umin_add",  {},    "",           of(E::I32, kUMin),           0, 1, 1},
    {"umin_add",  {},    "",           of(E::I64, kUMin),           0, 1, 1},
    {"dot_i16_i16", {},  "",           {E::I16,  E::I16,  E::I32},  0, 2, 0.65},
    {"vdpbf16ps", kX86,  "avx512bf16", {E::BF16, E::BF16, E::F32}, 64, 2, 0.5},
    {"bfdot",     kArm,  "bf16",       {E::BF16, E::BF16, E::F32}, 16, 2, 0.5},
    {"dot_bf16",  {},    "",           {E::BF16, E::BF16, E::F32},  0, 2, 1.5},
  };
  // clang-format on
  return kUpdates;
}

template <typename Predicate>
static const Update *findFirst(Predicate isWanted) {
  const Update *found = llvm::find_if(getAllUpdates(), isWanted);
  return found == getAllUpdates().end() ? nullptr : found;
}

const Update *ein::findNamedUpdate(std::string_view name, Element total) {
  return findFirst([&](const Update &update) {
    return update.name == name && update.arithmetic.total == total;
  });
}

const Update *ein::findPortableUpdate(const Arithmetic &arithmetic) {
  return findFirst([&](const Update &update) {
    return !update.architecture && update.computes(arithmetic);
  });
}

static bool canRun(const Machine &machine, const Update &update) {
  return !update.architecture || (update.architecture == machine.architecture &&
                                  machine.has(update.feature));
}

std::vector<const Update *> Machine::getUpdates() const {
  std::vector<const Update *> updates;
  for (const Update &update : getAllUpdates())
    if (canRun(*this, update))
      updates.push_back(&update);
  return updates;
}

const Update *Machine::findUpdate(const Arithmetic &arithmetic) const {
  return findFirst([&](const Update &update) {
    return update.computes(arithmetic) && canRun(*this, update);
  });
}
