//===- KernelCatalog.cpp - The prebuilt kernels ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Catalog/KernelCatalog.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

Forms prebuilt::getForms(bool isComplex, Registers registers) {
  // A register tile leaves registers free for the vectors of its shorter side,
  // and one more. Each complex vector takes two registers. The rows of `kTiles`
  // are for real elements with 32 and with 16 registers, then for complex ones.
  struct TileShape {
    int64_t rows, columns;
  };
  constexpr TileShape kTiles[][4] = {{{6, 4}, {8, 3}, {4, 4}, {4, 4}},
                                     {{6, 2}, {4, 3}, {8, 1}, {3, 3}},
                                     {{6, 2}, {4, 3}, {2, 4}, {3, 3}},
                                     {{6, 1}, {2, 2}, {4, 1}, {2, 2}}};
  const auto &[first, second, third, square] =
      kTiles[2 * isComplex + (registers.count < 32)];
  // Four vectors in a row are enough to keep up with a cache.
  constexpr int64_t kRow = 4;

  constexpr Walk N = Walk::None, S = Walk::Strided, U = Walk::Unit;
  using Kind = Form::Kind;
  const Form::KernelLoop any{{S, S, S}}, summed{{S, S, N}};
  const Form::KernelLoop anyOfOne{{S, N, S}}, summedOfOne{{S, N, N}};
  auto matrix = [&](const char *name, TileShape tile, bool servesAll) {
    return Form{
        name,
        Kind::Matrix,
        {any, {{S, N, S}, tile.rows}, {{N, U, U}, tile.columns}, summed},
        2,
        servesAll};
  };
  return {{
      matrix("matrix_a", first, /*servesAll=*/true),
      matrix("matrix_b", second, /*servesAll=*/false),
      matrix("matrix_c", third, /*servesAll=*/false),
      {"across_batch",
       Kind::MatrixAcrossBatch,
       {Form::KernelLoop{{U, U, U}},
        {{S, N, S}, square.rows},
        {{N, S, S}, square.columns},
        summed},
       0,
       /*servesAllSemirings=*/false},
      {"dots",
       Kind::MatrixOfDots,
       {any,
        {{S, N, S}, square.rows},
        {{N, S, U}, square.columns},
        {{U, U, N}}},
       3},
      {"scaled_rows",
       Kind::Streaming,
       {any, any, {{N, U, U}, kRow}, summed},
       2},
      {"row_products",
       Kind::Streaming,
       {any, any, {{U, U, U}, kRow}, summed},
       2},
      {"row_dots",
       Kind::Streaming,
       {any, {{S, S, U}, kRow}, summed, {{U, U, N}}},
       3},
      {"scalar_products", Kind::Streaming, {any, any, any, summed}, -1},
      {"column_sums",
       Kind::Streaming,
       {anyOfOne, anyOfOne, {{U, N, U}, kRow}, summedOfOne},
       2},
      {"row_sums",
       Kind::Streaming,
       {anyOfOne, {{S, N, U}, kRow}, summedOfOne, {{U, N, N}}},
       3},
      {"scalar_sums",
       Kind::Streaming,
       {anyOfOne, anyOfOne, anyOfOne, summedOfOne},
       -1},
  }};
}

const Update &prebuilt::getUpdate(Element element, Semiring semiring) {
  Element part = element == Element::C64    ? Element::F32
                 : element == Element::C128 ? Element::F64
                                            : element;
  return *findPortableUpdate(Arithmetic::of(part, semiring));
}

bool prebuilt::hasKernel(const Form &form, Element element, Semiring semiring) {
  if (semiring == Semiring::PlusTimes)
    return true;
  if (semiring == Semiring::Log || !isDefinedOn(semiring, element))
    return false;
  if (!form.hasTwoFactors())
    return true;
  // Integers are rare in these semirings, so they do without the tiles of dots.
  return semiring != Semiring::Product && form.servesAllSemirings &&
         (getInfo(element).kind == 'f' ||
          form.kind != Form::Kind::MatrixOfDots);
}

std::vector<const Update *> prebuilt::getDots(const Machine &machine) {
  bool isX86 = machine.architecture == Architecture::X86_64;
  auto isWanted = [&](const Update &update) {
    // Of the portable dot products, only x86's `pmaddwd` beats a plain update.
    if (!update.architecture)
      return isX86 && update.arithmetic ==
                          Arithmetic{Element::I16, Element::I16, Element::I32};
    return update.architecture == machine.architecture &&
           update.vectorBytes == machine.registers.bytes;
  };
  std::vector<const Update *> dots;
  for (const Update &update : getAllUpdates())
    if (update.depth > 1 && isWanted(update))
      dots.push_back(&update);
  return dots;
}

// A table holds the reductions, the two exponentials, the copies of words, the
// other copies, the conversions and the products, in that order. An entry is
// null where the catalog has no kernel.
constexpr size_t kFirstExponential =
    2 * kNumSemirings * kNumForms * std::size(kComputedElements);
constexpr size_t kFirstWordCopy = kFirstExponential + 2;
constexpr size_t kFirstCopy = kFirstWordCopy + std::size(kWordCopies);
constexpr size_t kFirstConversion =
    kFirstCopy + kNumCopies * std::size(kCopiedElements);
/// Each update has its forms for real and complex numbers, plain and scaled.
constexpr size_t kProductsPerUpdate = 4 * kNumForms;

static size_t getFirstProduct() {
  return kFirstConversion + getAllElements().size() * getAllElements().size();
}

static size_t getProductIndex(size_t number, const Update &update,
                              bool isComplex, bool isScaled) {
  size_t row = &update - getAllUpdates().begin();
  return getFirstProduct() + row * kProductsPerUpdate +
         2 * (2 * number + isComplex) + isScaled;
}

size_t prebuilt::getDotIndex(size_t number, const Update &dot, bool isScaled) {
  return getProductIndex(number, dot, /*isComplex=*/false, isScaled);
}

size_t prebuilt::getSumIndex(size_t number, const Form &form, Element element,
                             Semiring semiring, bool isScaled) {
  isScaled |= semiring != Semiring::PlusTimes;
  if (form.hasTwoFactors())
    return getProductIndex(number, getUpdate(element, semiring),
                           getInfo(element).kind == 'c', isScaled);
  size_t place = llvm::find(kComputedElements, element) - kComputedElements;
  return 2 * ((place * kNumForms + number) * kNumSemirings +
              static_cast<size_t>(semiring)) +
         isScaled;
}

size_t prebuilt::getExponentialIndex(Element element) {
  return kFirstExponential + (element == Element::F64);
}

size_t prebuilt::getWordCopyIndex(WordCopy copy) {
  int64_t bytes = getInfo(copy.stored).bytes;
  if (bytes == getInfo(copy.wanted).bytes)
    copy.stored = kCopiedElements[llvm::Log2_64(bytes)];
  const WordCopy *found = llvm::find_if(kWordCopies, [&](WordCopy listed) {
    return listed.stored == copy.stored && listed.rows == copy.rows;
  });
  return kFirstWordCopy + (found - kWordCopies);
}

size_t prebuilt::getCopyIndex(Copy copy, int64_t elementBytes) {
  return kFirstCopy + llvm::Log2_64(elementBytes) * kNumCopies +
         static_cast<size_t>(copy);
}

size_t prebuilt::getConversionIndex(Element from, Element to) {
  return kFirstConversion +
         static_cast<size_t>(from) * getAllElements().size() +
         static_cast<size_t>(to);
}

size_t prebuilt::countKernels() {
  return getFirstProduct() + getAllUpdates().size() * kProductsPerUpdate;
}
