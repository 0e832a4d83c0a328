//===- Einsum.cpp - Einsums on NumPy's arrays -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native.h"
#include "OrderConstraints.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cfenv>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::python;

/// Returns the element of a dtype, or nothing if kernels cannot read it as it
/// lies in memory.
static std::optional<Element> findElement(PyArray_Descr *type) {
  if (!PyArray_ISNBO(type->byteorder))
    return std::nullopt;
  if (PyTypeNum_ISUSERDEF(type->type_num)) {
    nb::str name = nb::type_name(reinterpret_cast<PyObject *>(type->typeobj));
    return std::string_view(name.c_str()) == "ml_dtypes.bfloat16"
               ? std::optional(Element::BF16)
               : std::nullopt;
  }
  for (const ElementInfo &info : getAllElements())
    if (info.kind == type->kind && info.bytes == PyDataType_ELSIZE(type) &&
        info.element != Element::BF16)
      return info.element;
  return std::nullopt;
}

static PyArrayObject *asArray(nb::handle object) {
  return reinterpret_cast<PyArrayObject *>(object.ptr());
}

/// Returns the layout of an array, or nothing if kernels cannot use the object
/// in place.
static std::optional<ArrayLayout> findLayout(nb::handle object) {
  if (!PyArray_Check(object.ptr()) || !PyArray_ISALIGNED(asArray(object)))
    return std::nullopt;
  PyArrayObject *array = asArray(object);
  std::optional<Element> element = findElement(PyArray_DESCR(array));
  if (!element)
    return std::nullopt;
  auto rank = static_cast<size_t>(PyArray_NDIM(array));
  ArrayLayout layout{
      *element, {PyArray_DIMS(array), rank}, {PyArray_STRIDES(array), rank}};
  for (auto [extent, stride] : llvm::zip(layout.shape, layout.strides))
    if (extent > 1 && (stride & (getInfo(*element).bytes - 1)) != 0)
      return std::nullopt;
  return layout;
}

static bool repeatsElements(const ArrayLayout &layout) {
  for (auto [extent, stride] : llvm::zip(layout.shape, layout.strides))
    if (extent > 1 && stride == 0)
      return true;
  return false;
}

static Number readNumber(nb::handle number, Element element, const char *name) {
  char kind = getInfo(element).kind;
  bool isInteger = kind == 'b' || kind == 'i' || kind == 'u';
  if (isInteger && PyIndex_Check(number.ptr())) {
    // Integers wrap, as in the einsum itself.
    auto wrapped =
        static_cast<int64_t>(PyLong_AsUnsignedLongLongMask(number.ptr()));
    if (PyErr_Occurred())
      throw nb::python_error();
    return wrapped;
  }
  if (!isInteger &&
      (PyLong_CheckExact(number.ptr()) || PyFloat_CheckExact(number.ptr())))
    return std::complex<double>(nb::cast<double>(number));
  if (!isInteger && PyNumber_Check(number.ptr())) {
    nb::object value =
        nb::handle(reinterpret_cast<PyObject *>(&PyComplex_Type))(number);
    std::complex<double> parts(PyComplex_RealAsDouble(value.ptr()),
                               PyComplex_ImagAsDouble(value.ptr()));
    if (kind == 'c' || parts.imag() == 0)
      return parts;
  }
  nb::raise_type_error("%s must be %s for this einsum, not %s", name,
                       isInteger     ? "an integer"
                       : kind == 'c' ? "a number"
                                     : "a real number",
                       nb::repr(number).c_str());
}

/// An element that the semiring does not take is a `TypeError`, as in NumPy.
static Semiring readSemiring(nb::handle name, Element element) {
  std::string_view keyword;
  if (!nb::try_cast(name, keyword))
    nb::raise_type_error("semiring must be a string or None, not %s",
                         nb::repr(name).c_str());
  Semiring semiring = check(findUserSemiring(keyword, element));
  if (MaybeError error = checkOperands(semiring, element, /*count=*/1))
    throw nb::type_error(error->message.c_str());
  return semiring;
}

/// Returns the einsum's result as a view of its operand, or null if that view
/// is not in `order`.
static nb::object makeView(const Einsum &einsum, nb::handle operand,
                           char order) {
  PyArrayObject *array = asArray(operand);
  Py_INCREF(reinterpret_cast<PyObject *>(PyArray_DESCR(array)));
  nb::object view = nb::steal(PyArray_NewFromDescr(
      &PyArray_Type, PyArray_DESCR(array),
      static_cast<int>(einsum.shape.size()), einsum.shape.data(),
      einsum.viewStrides->data(), PyArray_DATA(array),
      PyArray_FLAGS(array) & NPY_ARRAY_WRITEABLE, /*obj=*/nullptr));
  if (!view.is_valid() ||
      PyArray_SetBaseObject(asArray(view), operand.inc_ref().ptr()) < 0)
    throw nb::python_error();
  if ((order == 'C' && !PyArray_IS_C_CONTIGUOUS(asArray(view))) ||
      (order == 'F' && !PyArray_IS_F_CONTIGUOUS(asArray(view))))
    return {};
  return view;
}

/// Returns `NotImplemented` for what the package must first put in order: other
/// objects than plain arrays, arrays that kernels cannot use in place, mixed
/// types without a `dtype`, and an `order` that is not one of four capital
/// letters. Without `out`, `dtype` and `alpha`, the result is a view if it can
/// be one. With `mayDecline`, it also returns `NotImplemented`, before anything
/// has run, for an invalid call and for one that NumPy treats otherwise.
static nb::object runEinsum(nb::handle subscripts, const nb::tuple &operands,
                            nb::handle out, nb::handle dtype, nb::handle order,
                            nb::handle alpha, nb::handle beta,
                            nb::handle semiring, nb::handle constraints,
                            nb::handle progress, bool mayDecline) {
  std::string_view text, letter;
  if (operands.empty() || !nb::try_cast(subscripts, text) ||
      !nb::try_cast(order, letter) || letter.size() != 1 ||
      !llvm::is_contained({'C', 'F', 'A', 'K'}, letter[0]))
    return nb::not_implemented();
  std::vector<ArrayLayout> layouts;
  std::vector<const char *> addresses;
  layouts.reserve(operands.size() + 1);
  addresses.reserve(operands.size());
  auto add = [&](nb::handle array) {
    std::optional<ArrayLayout> layout =
        PyArray_CheckExact(array.ptr()) ? findLayout(array) : std::nullopt;
    if (layout)
      layouts.push_back(*layout);
    return layout &&
           (!dtype.is_none() || layout->element == layouts.front().element);
  };
  for (nb::handle operand : operands) {
    if (!add(operand))
      return nb::not_implemented();
    addresses.push_back(PyArray_BYTES(asArray(operand)));
  }
  if (!out.is_none() && (!add(out) || !PyArray_ISWRITEABLE(asArray(out))))
    return nb::not_implemented();
  if (mayDecline && (layouts.front().element == Element::BF16 ||
                     (!out.is_none() && repeatsElements(layouts.back()))))
    return nb::not_implemented();

  PyArray_Descr *type = dtype.is_none()
                            ? PyArray_DESCR(asArray(operands[0]))
                            : reinterpret_cast<PyArray_Descr *>(dtype.ptr());
  EinsumOptions options{dtype.is_none() ? layouts.front().element
                                        : findElement(type).value(),
                        letter[0]};
  if (!semiring.is_none())
    options.semiring = readSemiring(semiring, options.element);
  ScaleFactors factors{readNumber(alpha, options.element, "alpha"),
                       readNumber(beta, options.element, "beta")};
  options.scaling = factors.getScaling();
  if (options.scaling == Scaling::AlphaBeta && out.is_none())
    throw nb::value_error("beta needs an array in out");
  OrderConstraints asked = constraints.is_none()
                               ? OrderConstraints()
                               : OrderConstraints(constraints);
  asked.applyTo(options);
  options.threads = getThreads();

  Result<std::shared_ptr<const Einsum>> found = [&] {
    WithoutGil released(operands.size() > kFewOperands);
    return Einsum::get(text, ArrayRef(layouts).take_front(addresses.size()),
                       out.is_none() ? nullptr : &layouts.back(), options);
  }();
  if (!found && mayDecline)
    return nb::not_implemented();
  std::shared_ptr<const Einsum> einsum = check(std::move(found));
  if (einsum->viewStrides && out.is_none() && dtype.is_none() &&
      options.scaling == Scaling::None)
    if (nb::object view = makeView(*einsum, operands[0], options.order);
        view.is_valid())
      return nb::steal(PyArray_Return(asArray(view.release())));
  if (einsum->warning)
    warn(*einsum->warning);
  Progress reporting(progress);
  nb::object result =
      out.is_none() ? allocateArray(type, einsum->shape, einsum->strides.data())
                    : nb::borrow(out);
  char *data = PyArray_BYTES(asArray(result));
  check([&] {
    WithoutGil released(!einsum->isBrief());
    return einsum->run(addresses, data, factors, runSignalHandlers);
  }());
  return out.is_none() ? nb::steal(PyArray_Return(asArray(result.release())))
                       : result;
}

static nb::object runIfValid(nb::handle subscripts, const nb::tuple &operands,
                             nb::handle out) {
  return runEinsum(subscripts, operands, out, /*dtype=*/nb::none(),
                   nb::str("K"), /*alpha=*/nb::int_(1), /*beta=*/nb::int_(0),
                   /*semiring=*/nb::none(), /*constraints=*/nb::none(),
                   /*progress=*/nb::none(),
                   /*mayDecline=*/true);
}

/// The strides must be those of a dense array.
static nb::object allocate(nb::handle dtype, const Sizes &shape,
                           const Sizes &strides) {
  return allocateArray(reinterpret_cast<PyArray_Descr *>(dtype.ptr()), shape,
                       strides.data());
}

/// Clears the floating-point exceptions that this thread and the pool's work
/// for it have raised. Returns their names in `numpy.errstate`, or `None`.
static nb::object takeFloatErrors() {
  int raised = std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
  if (raised == 0)
    return nb::none();
  std::feclearexcept(raised);
  nb::list names;
  for (auto [flag, name] :
       {std::pair(FE_OVERFLOW, "over"), std::pair(FE_UNDERFLOW, "under"),
        std::pair(FE_INVALID, "invalid")})
    if ((raised & flag) != 0)
      names.append(name);
  return names;
}

void python::defineEinsum(nb::module_ &module) {
  auto any = nb::arg().none();
  module.def(
      "einsum",
      [](nb::handle subscripts, const nb::tuple &operands, nb::handle out,
         nb::handle dtype, nb::handle order, nb::handle alpha, nb::handle beta,
         nb::handle semiring, nb::handle constraints, nb::handle progress) {
        return runEinsum(subscripts, operands, out, dtype, order, alpha, beta,
                         semiring, constraints, progress, /*mayDecline=*/false);
      },
      any, nb::arg(), any, any, any, any, any, any, any, any);
  module.def("einsum_if_valid", runIfValid, nb::arg(), nb::arg(), any);
  module.def("allocate", allocate);
  module.def("take_float_errors", takeFloatErrors);
  module.def("is_usable",
             [](nb::handle array) { return findLayout(array).has_value(); });
}
