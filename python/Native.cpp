//===- Native.cpp - The Python package's extension ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thin and trusting layer: the package checks arrays before they come here.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Target.h"
#include "Compiler/Cache.h"
#include "Compiler/Executable.h"
#include "Compiler/ThreadPool.h"
#include "Support/ContractionPath.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <atomic>

using namespace mlir;
using namespace mlir::ein;
namespace nb = nanobind;

using Shapes = std::vector<std::vector<int64_t>>;
using Type = std::pair<std::string, std::optional<std::vector<int64_t>>>;

namespace {
struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// An executable with the shapes of its arguments.
class Call {
public:
  /// `offsets` has an entry for each leading argument that has elements: the
  /// distance in bytes from its array's first element to its start.
  Call(std::shared_ptr<Executable> executable, Shapes shapes,
       std::vector<int64_t> offsets, unsigned threads)
      : executable(std::move(executable)), arguments(std::move(shapes)),
        offsets(std::move(offsets)), threads(threads) {}

  Shapes query(const nb::tuple &arrays);
  void run(const nb::tuple &arrays, const nb::args &outputs);

private:
  std::shared_ptr<Executable> executable;
  Shapes arguments, results;
  std::vector<int64_t> offsets;
  unsigned threads;
  int64_t workspaceBytes = 0;
};
} // namespace

static std::atomic<int64_t> compilations;

static void check(llvm::Error error) {
  if (error)
    throw Error(toString(std::move(error)));
}

template <typename T>
static T check(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

static SmallVector<EincBuffer, 8> describe(Shapes &shapes,
                                           const nb::tuple &arrays,
                                           ArrayRef<int64_t> offsets = {}) {
  SmallVector<EincBuffer, 8> buffers;
  for (std::vector<int64_t> &shape : shapes)
    buffers.push_back({nullptr, shape.data()});
  for (size_t index = 0; index < arrays.size(); ++index) {
    // The tuple keeps each array, and so its elements, alive.
    Py_buffer view;
    if (PyObject_GetBuffer(arrays[index].ptr(), &view, PyBUF_STRIDES) != 0)
      throw nb::python_error();
    buffers[index].data =
        static_cast<char *>(view.buf) + (offsets.empty() ? 0 : offsets[index]);
    PyBuffer_Release(&view);
  }
  return buffers;
}

Shapes Call::query(const nb::tuple &arrays) {
  results.clear();
  for (const TensorSpec &type : executable->getSignature().results)
    results.emplace_back(type.shape.size());
  SmallVector<EincBuffer, 8> from = describe(arguments, arrays, offsets),
                             to = describe(results, nb::tuple());
  nb::gil_scoped_release release;
  workspaceBytes = check(executable->query(from, to));
  return results;
}

void Call::run(const nb::tuple &arrays, const nb::args &outputs) {
  SmallVector<EincBuffer, 8> from = describe(arguments, arrays, offsets),
                             to = describe(results, outputs);
  nb::gil_scoped_release release;
  check(executable->run(from, to, workspaceBytes, threads));
}

static std::vector<Type> describeTypes(ArrayRef<TensorSpec> specs) {
  std::vector<Type> types;
  for (const TensorSpec &spec : specs) {
    Type &type =
        types.emplace_back(getInfo(spec.element).name.str(), std::nullopt);
    if (spec.isRanked)
      type.second.emplace(spec.shape.begin(), spec.shape.end());
  }
  return types;
}

static std::vector<nb::bytes> getNames(ArrayRef<TensorSpec> specs) {
  std::vector<nb::bytes> names;
  for (const TensorSpec &spec : specs)
    names.emplace_back(spec.name.data(), spec.name.size());
  return names;
}

static std::shared_ptr<Executable>
compile(const Program &program, const Shapes &shapes, const Shapes &hints,
        unsigned threads, uint64_t memoryLimit, const std::string &cpu) {
  if (!check(Target::get(cpu)).runsHere())
    throw Error("this machine cannot run code for " + cpu);
  CompileOptions options;
  options.cpu = cpu;
  for (const std::vector<int64_t> &shape : shapes)
    options.shapes.emplace_back(ArrayRef(shape));
  for (const std::vector<int64_t> &hint : hints)
    options.hints.emplace_back(ArrayRef(hint));
  options.threads = threads;
  options.memoryLimit = memoryLimit;
  DiskCache cache(DiskCache::getDefaultFolder());

  nb::gil_scoped_release release;
  bool compiled = false;
  Artifact artifact = check(cache.compile(program, options, compiled));
  compilations += compiled;
  return check(Executable::load(artifact));
}

static std::vector<std::vector<Label>>
parseEquation(const std::string &text, const std::vector<int64_t> &ranks) {
  Equation equation = check(Equation::parse(text, ranks));
  equation.inputs.push_back(equation.output);
  std::vector<std::vector<Label>> terms;
  for (const Labels &term : equation.inputs)
    terms.emplace_back(term.begin(), term.end());
  return terms;
}

static std::vector<std::pair<unsigned, unsigned>>
findPath(const std::vector<std::vector<Label>> &terms,
         const std::vector<double> &extents, double maxElements) {
  Network network;
  for (const std::vector<Label> &term : terms)
    network.equation.inputs.emplace_back(ArrayRef(term));
  network.equation.output = network.equation.inputs.pop_back_val();
  for (auto [label, extent] : llvm::enumerate(extents))
    network.extents[static_cast<Label>(label)] = extent;
  ContractionPath path = findContractionPath(network, maxElements);
  return {path.begin(), path.end()};
}

NB_MODULE(_native, module) {
  using WithoutLock = nb::call_guard<nb::gil_scoped_release>;
  // Caches and daemon threads may hold objects until the process ends.
  nb::set_leak_warnings(false);
  nb::exception<Error>(module, "Error", PyExc_ValueError).attr("__module__") =
      "einc";
  module.attr("version") = EINC_VERSION;
  module.attr("max_threads") = kMaxThreads;
  module.def("default_threads", getDefaultThreads);
  module.def("count_compilations", [] { return compilations.load(); });
  module.def("parse_equation", parseEquation);
  module.def("find_path", findPath, WithoutLock());

  std::ignore = nb::class_<Executable>(module, "Executable");
  nb::class_<Program>(module, "Program")
      .def_static("parse",
                  [](const nb::bytes &source, const std::string &name,
                     const std::string &entry) {
                    auto buffer = llvm::MemoryBuffer::getMemBufferCopy(
                        {source.c_str(), source.size()}, name);
                    nb::gil_scoped_release release;
                    return check(Program::parse(std::move(buffer), entry));
                  })
      .def_static(
          "load",
          [](const std::string &path, const std::string &entry) {
            return check(Program::load(path, entry));
          },
          WithoutLock())
      .def_prop_ro("source",
                   [](const Program &self) {
                     return nb::bytes(self.getSource().getBufferStart(),
                                      self.getSource().getBufferSize());
                   })
      .def_prop_ro("name",
                   [](const Program &self) {
                     return self.getSource().getBufferIdentifier().str();
                   })
      .def_prop_ro("entry",
                   [](const Program &self) { return self.getSignature().name; })
      .def_prop_ro("arguments",
                   [](const Program &self) {
                     return describeTypes(self.getSignature().arguments);
                   })
      .def_prop_ro("results",
                   [](const Program &self) {
                     return describeTypes(self.getSignature().results);
                   })
      .def_prop_ro("names",
                   [](const Program &self) {
                     return std::pair(getNames(self.getSignature().arguments),
                                      getNames(self.getSignature().results));
                   })
      .def("compile", compile);
  nb::class_<Call>(module, "Call")
      .def(nb::init<std::shared_ptr<Executable>, Shapes, std::vector<int64_t>,
                    unsigned>())
      .def("query", &Call::query)
      .def("run", &Call::run);
}
