//===- Operations.cpp - Calls of a list of operations ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The package works out once where each argument has its elements. A call then
// only compares each array or tensor with that layout, and passes an address.
//
//===----------------------------------------------------------------------===//

#include "Native.h"

#include "Runtime/Pool.h"
#include "Support/Limits.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <complex>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::python;

static PyArray_Descr *asDescr(nb::handle dtype) {
  return reinterpret_cast<PyArray_Descr *>(dtype.ptr());
}

namespace {
/// What an argument must be. Strides and offsets count elements.
struct ExpectedArgument {
  /// NumPy's type, or `None` if it has none, and the type of the host's arrays.
  nb::object numberType, arrayType;
  int64_t bytes, alignment;
  Sizes shape, strides;
  /// The start of the buffer, from the first element.
  int64_t lowest;

  /// These give the address of the first element, if the object fits.
  std::optional<char *> findInArray(nb::handle object) const;
  std::optional<char *> findInTensor(nb::handle object) const;
  /// Takes functions of an axis. A stride that is never taken does not matter.
  template <typename GetExtent, typename GetStride>
  bool hasLayout(GetExtent getExtent, GetStride getStride, int64_t unit) const {
    bool isEmpty = llvm::is_contained(shape, 0);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (getExtent(axis) != shape[axis] ||
          (!isEmpty && shape[axis] > 1 &&
           getStride(axis) != strides[axis] * unit))
        return false;
    return true;
  }
};

/// How a result is stored. Without an order of its axes, it is row-major.
struct ExpectedResult {
  nb::object arrayType;
  /// The strides matter only for the axes that have a single element.
  Sizes order, strides;
};

/// The calls of a function for one kind of array, and one size of each symbol.
class BoundFunction {
public:
  /// `shapes` are those of the function's buffers, of which the first ones have
  /// no elements and stand for the symbols. `conform` is given the position and
  /// the value of an argument that does not fit, and returns one that does.
  /// `allocate` makes a tensor of a shape, strides and a type, and is `None`
  /// for NumPy's arrays.
  BoundFunction(Function &function, std::vector<Sizes> shapes,
                const nb::list &arguments, const nb::list &results,
                nb::object conform, nb::object allocate);

  nb::object run(const nb::sequence &values, unsigned threads) const;

private:
  /// The bytes of a number of any type.
  using NumberSlot = std::complex<double>;

  char *findBuffer(size_t index, nb::handle value, NumberSlot &slot,
                   std::vector<nb::object> &kept) const;
  nb::object makeResult(const ExpectedResult &result, const Sizes &stored,
                        void *&data) const;

  Function &function;
  std::vector<Sizes> shapes;
  std::vector<ExpectedArgument> arguments;
  std::vector<ExpectedResult> results;
  nb::object conform, allocate;
};
} // namespace

std::optional<char *> ExpectedArgument::findInArray(nb::handle object) const {
  auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
  if (PyArray_Check(object.ptr()) &&
      PyArray_EquivTypes(PyArray_DESCR(array), asDescr(arrayType)) &&
      PyArray_NDIM(array) == llvm::size(shape) &&
      hasLayout([&](size_t axis) { return PyArray_DIMS(array)[axis]; },
                [&](size_t axis) { return PyArray_STRIDES(array)[axis]; },
                bytes))
    return PyArray_BYTES(array);
  return std::nullopt;
}

std::optional<char *> ExpectedArgument::findInTensor(nb::handle object) const {
  static const nb::handle dtype = PyUnicode_InternFromString("dtype"),
                          isCpu = PyUnicode_InternFromString("is_cpu"),
                          isNegated = PyUnicode_InternFromString("is_neg"),
                          isConjugated = PyUnicode_InternFromString("is_conj"),
                          size = PyUnicode_InternFromString("shape"),
                          stride = PyUnicode_InternFromString("stride");
  bool isComplex = alignment != bytes;
  if (!nb::getattr(object, dtype, nb::none()).is(arrayType) ||
      !nb::cast<bool>(object.attr(isCpu)) ||
      nb::cast<bool>(object.attr(isNegated)()) ||
      (isComplex && nb::cast<bool>(object.attr(isConjugated)())))
    return std::nullopt;
  auto extents = nb::cast<nb::tuple>(object.attr(size)),
       steps = nb::cast<nb::tuple>(object.attr(stride)());
  if (extents.size() != shape.size() ||
      !hasLayout([&](size_t axis) { return nb::cast<int64_t>(extents[axis]); },
                 [&](size_t axis) { return nb::cast<int64_t>(steps[axis]); },
                 /*unit=*/1))
    return std::nullopt;
  char *first = getTensorAddress(object);
  // A tensor without storage keeps its shape, at a null address.
  if (!first && !llvm::is_contained(shape, 0))
    return std::nullopt;
  return first;
}

BoundFunction::BoundFunction(Function &function, std::vector<Sizes> shapes,
                             const nb::list &arguments, const nb::list &results,
                             nb::object conform, nb::object allocate)
    : function(function), shapes(std::move(shapes)),
      conform(std::move(conform)), allocate(std::move(allocate)) {
  for (nb::handle entry : arguments) {
    auto [name, numberType, arrayType, shape, strides, lowest] = nb::cast<
        std::tuple<std::string, nb::object, nb::object, Sizes, Sizes, int64_t>>(
        entry);
    const ElementInfo &info = getInfo(findNamedElement(name));
    this->arguments.push_back({numberType, arrayType, info.bytes,
                               info.kind == 'c' ? info.bytes / 2 : info.bytes,
                               shape, strides, lowest});
  }
  for (nb::handle entry : results) {
    auto [arrayType, order, strides] =
        nb::cast<std::tuple<nb::object, Sizes, Sizes>>(entry);
    this->results.push_back({arrayType, order, strides});
  }
}

char *BoundFunction::findBuffer(size_t index, nb::handle value,
                                NumberSlot &slot,
                                std::vector<nb::object> &kept) const {
  const ExpectedArgument &expected = arguments[index];
  if (expected.shape.empty() && !expected.numberType.is_none() &&
      (PyArray_IsPythonNumber(value.ptr()) ||
       PyArray_IsScalar(value.ptr(), Generic))) {
    if (PyArray_Pack(asDescr(expected.numberType), &slot, value.ptr()) < 0)
      throw nb::python_error();
    return reinterpret_cast<char *>(&slot);
  }
  auto find = [&](nb::handle object) {
    std::optional<char *> first = allocate.is_none()
                                      ? expected.findInArray(object)
                                      : expected.findInTensor(object);
    return first && reinterpret_cast<intptr_t>(*first) % expected.alignment == 0
               ? first
               : std::nullopt;
  };
  std::optional<char *> first = find(value);
  if (!first)
    first = find(kept.emplace_back(conform(index, value)));
  if (!first)
    throw nb::type_error("an argument cannot be given its declared layout");
  return *first + expected.lowest * expected.bytes;
}

static nb::tuple toTuple(ArrayRef<int64_t> numbers) {
  nb::list list;
  for (int64_t number : numbers)
    list.append(number);
  return nb::tuple(list);
}

nb::object BoundFunction::makeResult(const ExpectedResult &result,
                                     const Sizes &stored, void *&data) const {
  bool isArray = allocate.is_none();
  int64_t unit = isArray ? PyDataType_ELSIZE(asDescr(result.arrayType)) : 1;
  size_t rank = stored.size();
  if (!result.order.empty() && result.order.size() != rank)
    throw nb::value_error("a result must have a stride for each axis");
  std::array<int64_t, kMaxRank> shape, strides;
  int64_t step = unit;
  for (size_t place = rank; place-- > 0;) {
    size_t axis = result.order.empty() ? place : result.order[place];
    shape[axis] = stored[place];
    strides[axis] = stored[place] == 1 && !result.strides.empty()
                        ? result.strides[axis] * unit
                        : step;
    step *= std::max<int64_t>(stored[place], 1);
  }
  if (isArray) {
    nb::object array = allocateArray(asDescr(result.arrayType),
                                     {shape.data(), rank}, strides.data());
    data = PyArray_DATA(reinterpret_cast<PyArrayObject *>(array.ptr()));
    return array;
  }
  nb::object tensor =
      allocate(toTuple({shape.data(), rank}), toTuple({strides.data(), rank}),
               result.arrayType);
  data = getTensorAddress(tensor);
  return tensor;
}

nb::object BoundFunction::run(const nb::sequence &values,
                              unsigned threads) const {
  // Another thread could change a list, and so free an argument.
  nb::tuple held(values);
  if (held.size() != arguments.size())
    throw nb::type_error(("the program takes " +
                          std::to_string(arguments.size()) +
                          " arguments, but got " + std::to_string(held.size()))
                             .c_str());
  std::vector<NumberSlot> slots(arguments.size());
  std::vector<nb::object> kept;
  std::vector<EincBuffer> buffers(shapes.size());
  size_t numSymbols = shapes.size() - arguments.size();
  for (size_t place = 0; place < shapes.size(); ++place) {
    // Compiled code writes only the shapes of results.
    buffers[place].shape = const_cast<int64_t *>(shapes[place].data());
    if (size_t index = place - numSymbols; place >= numSymbols)
      buffers[place].data = findBuffer(index, held[index], slots[index], kept);
  }
  nb::list made;
  callFunction(function, buffers.data(), shapes, threads,
               [&](const std::vector<Sizes> &stored, EincBuffer *out) {
                 for (auto [result, shape] : llvm::zip(results, stored))
                   made.append(makeResult(result, shape, (out++)->data));
               });
  return nb::tuple(made);
}

/// Describes a list without a trip to the compiler. A `Function` needs only the
/// shapes of the arguments before it has code.
static ParsedProgram describeList(const nb::bytes &bytes, std::string name,
                                  const std::vector<Sizes> &shapes) {
  ParsedProgram program{
      std::make_shared<Source>(
          Source{std::move(name), "", {bytes.c_str(), bytes.size()}}),
      {"main", {}, {}}};
  for (const Sizes &shape : shapes)
    program.signature.arguments.emplace_back().shape = shape;
  return program;
}

void python::defineOperations(nb::module_ &module) {
  module.def("describe_operations", describeList);
  nb::class_<BoundFunction>(module, "BoundFunction")
      .def(nb::init<Function &, std::vector<Sizes>, const nb::list &,
                    const nb::list &, nb::object, nb::object>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::keep_alive<1, 2>())
      .def("run_on_arrays",
           [](const BoundFunction &self, const nb::sequence &values) {
             return self.run(values, getThreads());
           })
      .def("run_on_tensors", [](const BoundFunction &self,
                                const nb::sequence &values, uintptr_t pool,
                                unsigned threads, bool isDeterministic) {
        TorchSettings settings(pool, threads, isDeterministic);
        return self.run(values, std::min<unsigned>(threads, EINC_MAX_THREADS));
      });
}
