//===- Einsum.cpp - Einsums in the C API ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Einsum.h"
#include "Common.h"

#include <deque>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::capi;

namespace {
/// Checks the caller's arrays, and keeps the strides of those that are
/// row-major.
class CallerArrays {
public:
  MaybeError add(const EincArray &array);

  std::vector<ArrayLayout> layouts;

private:
  std::deque<Sizes> rowMajor;
};
} // namespace

MaybeError CallerArrays::add(const EincArray &array) {
  if (static_cast<size_t>(array.element) >= getAllElements().size())
    return invalid("array ", layouts.size(), " has an unknown element type");
  ArrayLayout layout{
      static_cast<Element>(array.element), {array.shape, array.rank}, {}};
  if (llvm::any_of(layout.shape, [](int64_t extent) { return extent < 0; }))
    return invalid("array ", layouts.size(), " has a negative extent");
  if (Result<int64_t> bytes = countBytes({layout.element, layout.shape});
      !bytes)
    return bytes.getError();

  int64_t bytes = getInfo(layout.element).bytes;
  if (array.strides) {
    layout.strides = {array.strides, array.rank};
    if (llvm::any_of(layout.strides,
                     [&](int64_t stride) { return stride % bytes != 0; }))
      return invalid("the strides of array ", layouts.size(),
                     " must be multiples of ", bytes);
  } else {
    Sizes &strides = rowMajor.emplace_back(array.rank);
    for (size_t axis = array.rank; axis-- > 0;)
      strides[axis] = std::exchange(bytes, bytes * array.shape[axis]);
    layout.strides = strides;
  }
  layouts.push_back(layout);
  return std::nullopt;
}

static Result<Number> readNumber(const double *parts, int64_t byDefault,
                                 Element element, const char *name) {
  if (!parts)
    return Number(byDefault);
  char kind = getInfo(element).kind;
  if (kind == 'c' || kind == 'f' || kind == 'V')
    return Number({parts[0], kind == 'c' ? parts[1] : 0});
  if (parts[0] != std::trunc(parts[0]) ||
      std::abs(parts[0]) >= static_cast<double>(INT64_MAX))
    return invalid(name, " must be an integer for an einsum of integers");
  return Number(static_cast<int64_t>(parts[0]));
}

EincError *eincEinsum(const char *subscripts, const EincArray *operands,
                      size_t count, const EincArray *out,
                      const EincEinsumOptions *chosen) {
  return guard([&]() -> MaybeError {
    CallerArrays arrays;
    std::vector<const char *> addresses;
    for (const EincArray &operand : ArrayRef(operands, count)) {
      if (MaybeError error = arrays.add(operand))
        return error;
      addresses.push_back(static_cast<const char *>(operand.data));
    }
    if (MaybeError error = arrays.add(*out))
      return error;

    EincEinsumOptions given = chosen ? *chosen : EincEinsumOptions{};
    EinsumOptions options{arrays.layouts.back().element};
    Result<Number> alpha = readNumber(given.alpha, 1, options.element, "alpha"),
                   beta = readNumber(given.beta, 0, options.element, "beta");
    Result<unsigned> threads = getThreads(given.threads);
    if (!alpha || !beta || !threads)
      return !alpha  ? alpha.getError()
             : !beta ? beta.getError()
                     : threads.getError();
    if (given.semiring) {
      Result<Semiring> semiring =
          findUserSemiring(given.semiring, options.element);
      if (!semiring)
        return semiring.getError();
      options.semiring = *semiring;
    }
    ScaleFactors factors{*alpha, *beta};
    options.scaling = factors.getScaling();
    options.threads = *threads;
    if (given.max_elements > 0)
      options.maxElements = static_cast<double>(given.max_elements);
    auto einsum = Einsum::get(subscripts, ArrayRef(arrays.layouts).drop_back(),
                              &arrays.layouts.back(), options);
    if (!einsum)
      return einsum.getError();
    if ((*einsum)->warning)
      fprintf(stderr, "einc: warning: %s\n", (*einsum)->warning->c_str());
    return (*einsum)->run(addresses, static_cast<char *>(out->data), factors,
                          nullptr);
  });
}

EincError *eincSetCompilePolicy(const char *name) {
  return guard([&] { return setCompilePolicy(name); });
}
