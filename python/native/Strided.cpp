//===- Strided.cpp - Einsums on memory of known layouts -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The package works out once how a call on tensors, or a named pattern, reads
// and writes memory. Later calls with the same layouts then pass only
// addresses, and need no views of their arguments.
//
//===----------------------------------------------------------------------===//

#include "Native.h"

#include "Runtime/Einsum.h"
#include "Runtime/Pool.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::python;

namespace {
/// The MLIR name of an element type, a shape, and strides in bytes.
using NamedLayout = std::tuple<std::string, Sizes, Sizes>;

/// An einsum that computes in the type of its result. It holds no kernels, so
/// that the runtime's cache alone bounds their memory.
class StridedEinsum {
public:
  /// The last layout is the result's. `reduction` is "sum", "prod", "max" or
  /// "min", and each element of the result is multiplied by `scale`.
  StridedEinsum(std::vector<Labels> inputs, Labels output,
                std::vector<NamedLayout> named, std::string_view reduction,
                double scale);
  StridedEinsum(const StridedEinsum &) = delete;
  StridedEinsum &operator=(const StridedEinsum &) = delete;

  /// Returns false, and does nothing, if an operand is not aligned.
  bool run(ArrayRef<const char *> operands, char *result,
           unsigned threads) const;

private:
  Equation equation;
  /// This owns the numbers that `layouts` refers to.
  std::vector<NamedLayout> named;
  std::vector<ArrayLayout> layouts;
  EinsumOptions options;
  ScaleFactors factors;
};
} // namespace

TorchSettings::TorchSettings(uintptr_t pool, unsigned threads,
                             bool isDeterministic)
    : wasReproducible(setReproducible(true)) {
  setReproducible(wasReproducible || isDeterministic);
  eincBorrowThreads(llvm::bit_cast<EincParallelEntry *>(pool), threads);
}

TorchSettings::~TorchSettings() {
  eincBorrowThreads(nullptr, 0);
  setReproducible(wasReproducible);
}

char *python::getTensorAddress(nb::handle tensor) {
  static PyObject *method = PyUnicode_InternFromString("data_ptr");
  return llvm::bit_cast<char *>(
      nb::cast<uintptr_t>(tensor.attr(nb::handle(method))()));
}

Element python::findNamedElement(std::string_view name) {
  for (const ElementInfo &info : getAllElements())
    if (info.name == name)
      return info.element;
  throw nb::value_error("there is no such element type");
}

StridedEinsum::StridedEinsum(std::vector<Labels> inputs, Labels output,
                             std::vector<NamedLayout> named,
                             std::string_view reduction, double scale)
    : equation{std::move(inputs), std::move(output)}, named(std::move(named)) {
  for (const auto &[element, shape, strides] : this->named)
    layouts.push_back({findNamedElement(element), shape, strides});
  options.element = layouts.back().element;
  // The maximum of booleans is their sum, and the minimum their product.
  bool isBoolean = options.element == Element::I1;
  if (reduction == "prod" || (reduction == "min" && isBoolean))
    options.semiring = Semiring::Product;
  else if (!isBoolean && (reduction == "max" || reduction == "min"))
    options.semiring = *findUserSemiring(
        reduction == "max" ? "max_plus" : "min_plus", options.element);
  if (scale != 1)
    factors.alpha = std::complex<double>(scale);
  options.scaling = factors.getScaling();
}

bool StridedEinsum::run(ArrayRef<const char *> operands, char *result,
                        unsigned threads) const {
  for (auto [address, layout] : llvm::zip(operands, layouts)) {
    // A tensor whose storage was freed keeps its shape, at a null address.
    if (!address && !llvm::is_contained(layout.shape, 0))
      throw std::runtime_error("the data of a tensor is not allocated");
    const ElementInfo &info = getInfo(layout.element);
    int64_t alignment = info.kind == 'c' ? info.bytes / 2 : info.bytes;
    if (reinterpret_cast<intptr_t>(address) % alignment != 0)
      return false;
  }
  EinsumOptions own = options;
  own.threads = std::min<unsigned>(threads, EINC_MAX_THREADS);
  std::shared_ptr<const Einsum> einsum = check([&] {
    WithoutGil released(operands.size() > kFewOperands);
    return Einsum::get(equation, ArrayRef(layouts).drop_back(), &layouts.back(),
                       own);
  }());
  check([&] {
    WithoutGil released(!einsum->isBrief());
    return einsum->run(operands, result, factors, runSignalHandlers);
  }());
  return true;
}

static bool runOnArray(const StridedEinsum &einsum, nb::handle array,
                       nb::handle result) {
  auto getAddress = [](nb::handle object) {
    return PyArray_BYTES(reinterpret_cast<PyArrayObject *>(object.ptr()));
  };
  const char *operand = getAddress(array);
  return einsum.run(operand, getAddress(result), getThreads());
}

static bool runOnTensors(const StridedEinsum &einsum, nb::handle tensors,
                         nb::handle result, uintptr_t pool, unsigned threads,
                         bool isDeterministic) {
  std::vector<const char *> operands;
  for (nb::handle tensor : tensors)
    operands.push_back(getTensorAddress(tensor));
  TorchSettings settings(pool, threads, isDeterministic);
  return einsum.run(operands, getTensorAddress(result), threads);
}

void python::defineStrided(nb::module_ &module) {
  nb::class_<StridedEinsum>(module, "StridedEinsum")
      .def(nb::init<std::vector<Labels>, Labels, std::vector<NamedLayout>,
                    std::string_view, double>())
      .def("run_on_array", runOnArray)
      .def("run_on_tensors", runOnTensors);
}
