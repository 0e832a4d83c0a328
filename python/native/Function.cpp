//===- Function.cpp - Programs in Python ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thin and trusting layer: the package checks arrays before they come here.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Function.h"
#include "Native.h"
#include "Platform/Progress.h"
#include "Support/Precision.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::python;

using Type = std::pair<std::string, std::optional<Sizes>>;

static std::vector<Type> describeTypes(ArrayRef<TensorSpec> specs) {
  std::vector<Type> types;
  for (const TensorSpec &spec : specs)
    types.emplace_back(getInfo(spec.element).name,
                       spec.isRanked ? std::optional(spec.shape)
                                     : std::nullopt);
  return types;
}

static nb::bytes toBytes(const std::string &bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

static std::string fromBytes(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

static std::vector<nb::bytes> getNames(ArrayRef<TensorSpec> specs) {
  std::vector<nb::bytes> names;
  for (const TensorSpec &spec : specs)
    names.push_back(toBytes(spec.name));
  return names;
}

/// Runs a call of the runtime that may take long, and raises its error.
template <typename Call>
static auto wait(Call call) {
  return check([&] {
    WithoutGil released;
    return call(runSignalHandlers);
  }());
}

namespace {
/// The buffers of some row-major arrays, which the caller keeps alive.
struct Buffers {
  explicit Buffers(const nb::tuple &arrays) {
    shapes.reserve(arrays.size());
    for (nb::handle object : arrays) {
      auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
      Sizes &shape = shapes.emplace_back(
          PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
      buffers.push_back({PyArray_DATA(array), shape.data()});
    }
  }

  std::vector<Sizes> shapes;
  std::vector<EincBuffer> buffers;
};
} // namespace

static void defineProgram(nb::module_ &module) {
  module.attr("random_state_name") = kRandomStateName;
  nb::class_<ModelInputs>(module, "ModelInputs")
      .def(nb::init<>())
      .def_rw("overridden", &ModelInputs::overridden)
      .def_rw("shapes", &ModelInputs::shapes);
  nb::class_<ParsedProgram>(module, "Program")
      .def_static("parse",
                  [](const nb::bytes &bytes, const nb::bytes &name,
                     const std::string &entry, const ModelInputs &inputs) {
                    Source source{fromBytes(name), entry, fromBytes(bytes)};
                    source.inputs = inputs;
                    return wait([&](Interrupt interrupt) {
                      return ParsedProgram::parse(std::move(source), interrupt);
                    });
                  })
      .def_static(
          "load",
          [](const nb::bytes &path, const std::string &entry,
             const ModelInputs &inputs) {
            return wait([&, path = fromBytes(path)](Interrupt interrupt) {
              return ParsedProgram::load(path, entry, interrupt, inputs);
            });
          })
      .def_prop_ro("source",
                   [](const ParsedProgram &self) {
                     return toBytes(wait([&](Interrupt interrupt) {
                       return self.getWholeSource(interrupt);
                     }));
                   })
      .def_prop_ro("text",
                   [](const ParsedProgram &self) {
                     return wait([&](Interrupt interrupt) {
                       return self.print(interrupt);
                     });
                   })
      .def_prop_ro(
          "size",
          [](const ParsedProgram &self) { return self.source->bytes.size(); })
      .def_prop_ro(
          "name",
          [](const ParsedProgram &self) { return toBytes(self.source->name); })
      .def_prop_ro(
          "entry",
          [](const ParsedProgram &self) { return self.signature.name; })
      .def_prop_ro("arguments",
                   [](const ParsedProgram &self) {
                     return describeTypes(self.signature.arguments);
                   })
      .def_prop_ro("results",
                   [](const ParsedProgram &self) {
                     return describeTypes(self.signature.results);
                   })
      .def_prop_ro("names", [](const ParsedProgram &self) {
        return std::pair(getNames(self.signature.arguments),
                         getNames(self.signature.results));
      });
}

static void compile(Function *self, const ParsedProgram &program,
                    std::vector<Sizes> shapes, uint64_t memoryLimit,
                    const std::string &cpu, std::optional<bool> specializes,
                    bool reassociates, const std::string &precision) {
  CompileOptions options;
  options.shapes = std::move(shapes);
  options.memoryLimit = memoryLimit;
  options.cpu = cpu;
  options.reassociate = reassociates;
  options.precision = check(parsePrecision(precision));
  new (self) Function(program, options,
                      !specializes   ? Specialization::Automatic
                      : *specializes ? Specialization::Always
                                     : Specialization::Never);
}

/// Whether the values are row-major arrays of these types and shapes, in which
/// a size may be left open.
static bool areReady(const nb::tuple &values, const nb::tuple &dtypes,
                     const nb::tuple &shapes) {
  for (size_t index = 0; index < values.size(); ++index) {
    auto *array = reinterpret_cast<PyArrayObject *>(values[index].ptr());
    nb::handle shape = shapes[index];
    if (!PyArray_CheckExact(values[index].ptr()) ||
        !PyArray_ISCARRAY_RO(array) || shape.is_none() ||
        !PyArray_EquivTypes(
            PyArray_DESCR(array),
            reinterpret_cast<PyArray_Descr *>(dtypes[index].ptr())) ||
        nb::len(shape) != static_cast<size_t>(PyArray_NDIM(array)))
      return false;
    const npy_intp *given = PyArray_DIMS(array);
    for (nb::handle size : shape)
      if (!llvm::is_contained({kAnySize, *given++}, nb::cast<int64_t>(size)))
        return false;
  }
  return true;
}

static nb::object allocateAll(const std::vector<Sizes> &shapes,
                              const nb::tuple &dtypes) {
  nb::list arrays;
  for (auto [index, shape] : llvm::enumerate(shapes))
    arrays.append(
        allocateArray(reinterpret_cast<PyArray_Descr *>(dtypes[index].ptr()),
                      shape, nullptr));
  return nb::tuple(arrays);
}

void python::callFunction(
    Function &function, const EincBuffer *arguments,
    const std::vector<Sizes> &shapes, unsigned threads,
    llvm::function_ref<void(const std::vector<Sizes> &, EincBuffer *)>
        provide) {
  // An exception cannot pass through compiled code, so it waits here.
  std::exception_ptr raised;
  auto allocate = [&](const std::vector<Sizes> &found,
                      EincBuffer *buffers) -> MaybeError {
    WithGil held;
    try {
      provide(found, buffers);
      return std::nullopt;
    } catch (const std::exception &) {
      raised = std::current_exception();
      return Error();
    }
  };
  MaybeError error = [&] {
    WithoutGil released;
    return function.call({arguments, shapes, threads}, allocate,
                         runSignalHandlers);
  }();
  if (raised)
    std::rethrow_exception(raised);
  check(error);
}

/// Returns a tuple of the results. Unless `provide` is `None`, it is given
/// their shapes and returns that tuple.
static nb::object call(Function &self, const nb::tuple &arrays,
                       const nb::tuple &dtypes, nb::handle provide) {
  Buffers from(arrays);
  nb::object results;
  callFunction(self, from.buffers.data(), from.shapes, getThreads(),
               [&](const std::vector<Sizes> &shapes, EincBuffer *buffers) {
                 results = provide.is_none() ? allocateAll(shapes, dtypes)
                                             : provide(shapes);
                 for (nb::handle array : results)
                   (buffers++)->data = PyArray_DATA(
                       reinterpret_cast<PyArrayObject *>(array.ptr()));
               });
  return results;
}

void python::defineFunction(nb::module_ &module) {
  defineProgram(module);
  nb::class_<Function>(module, "Function")
      .def("__init__", compile)
      .def("compile",
           [](Function &self, const nb::bytes &name) {
             ProgressLine progress("compiling " + fromBytes(name));
             Signature signature =
                 wait([&](Interrupt interrupt) -> Result<Signature> {
                   // A program whose ranks depend on its extents has to wait
                   // for a call.
                   Result<Signature> compiled =
                       self.compile(getThreads(), interrupt);
                   if (!compiled &&
                       compiled.getError().kind == ErrorKind::NeedsShapes)
                     return Signature();
                   return compiled;
                 });
             if (!signature.warnings.empty())
               warn(signature.warnings);
             return describeTypes(signature.results);
           })
      .def("call", call, nb::arg(), nb::arg(), nb::arg().none());
  module.def("are_ready", areReady);
}
