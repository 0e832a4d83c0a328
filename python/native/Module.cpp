//===- Module.cpp - The extension einc._native ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#define EINC_IMPORTS_NUMPY
#include "Native.h"

#include "Runtime/Pool.h"
#include "Runtime/Scaling.h"

#include <nanobind/stl/string_view.h>

#include <atomic>
#include <cmath>
#include <thread>

using namespace mlir::ein;
using namespace mlir::ein::python;

static PyObject *errorType;

void python::raise(const Error &error) {
  // A signal handler has already set the exception that interrupted the call.
  if (!PyErr_Occurred()) {
    nb::object message = nb::steal(PyUnicode_DecodeUTF8(
        error.message.data(), llvm::size(error.message), "replace"));
    PyErr_SetObject(error.kind == ErrorKind::OutOfMemory ? PyExc_MemoryError
                                                         : errorType,
                    message.ptr());
  }
  throw nb::python_error();
}

/// The limit that the user has set, or 0.
static std::atomic<unsigned> chosenThreads = 0;

/// The size of a pool that this thread's calls borrow, or 0.
static thread_local unsigned borrowedThreads = 0;

unsigned python::getThreads() {
  if (borrowedThreads)
    return borrowedThreads;
  return chosenThreads ? chosenThreads.load() : eincGetDefaultThreads();
}

/// The state of this thread while it has released the interpreter's lock.
static thread_local PyThreadState *releasedState = nullptr;

/// While the interpreter shuts down, Python before 3.14 ends a thread that asks
/// for its lock by unwinding the stack, which would terminate the process. Such
/// a thread sleeps instead, as it does in later versions.
static void reacquire(PyThreadState *state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    for (;;)
      std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

WithoutGil::WithoutGil(bool releases)
    : state(releases ? PyEval_SaveThread() : nullptr),
      outer(std::exchange(releasedState, state)) {}

WithoutGil::~WithoutGil() {
  releasedState = outer;
  if (state)
    reacquire(state);
}

WithGil::WithGil() {
  if (releasedState)
    reacquire(releasedState);
}

WithGil::~WithGil() {
  if (releasedState)
    PyEval_SaveThread();
}

void python::warn(const std::string &message) {
  if (PyErr_WarnFormat(PyExc_RuntimeWarning, /*stack_level=*/2, "%s",
                       message.c_str()) != 0)
    throw nb::python_error();
}

bool python::runSignalHandlers(double done) {
  WithGil held;
  bool hasRaised = PyErr_CheckSignals() != 0;
  if (nb::handle report = Progress::current;
      !hasRaised && report && !report.is_none() && !std::isnan(done))
    hasRaised =
        !nb::steal(PyObject_CallFunction(report.ptr(), "d", done)).is_valid();
  return hasRaised;
}

NB_MODULE(_native, module) {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
  // Daemon threads may hold objects until the process ends.
  nb::set_leak_warnings(false);
  errorType = PyErr_NewException("einc.Error", PyExc_ValueError, nullptr);
  module.attr("Error") = nb::handle(errorType);
  module.attr("version") = EINC_VERSION;
  module.attr("max_threads") = int(EINC_MAX_THREADS);
  module.def("get_num_threads", getThreads);
  module.def("set_num_threads", [](unsigned count) { chosenThreads = count; });
  module.def("borrow_threads", [](uintptr_t entry, unsigned count) {
    borrowedThreads = std::min<unsigned>(count, EINC_MAX_THREADS);
    eincBorrowThreads(llvm::bit_cast<EincParallelEntry *>(entry), count);
  });
  module.def("predict_scaling", [](unsigned cores, const nb::callable &call) {
    auto [work, span, launches, packedBytes] =
        predictScaling(cores, [&] { call(); });
    return nb::make_tuple(work, span, launches, packedBytes);
  });
  module.def("set_compile_policy", [](std::string_view name) {
    check([&] {
      WithoutGil released;
      return setCompilePolicy(name, runSignalHandlers);
    }());
  });
  module.def("get_compile_policy", [] {
    constexpr const char *kNames[] = {"background", "wait", "never"};
    return kNames[static_cast<size_t>(check(getCompilePolicy()))];
  });
  module.def("set_reproducible", setReproducible);
  module.def("count_compilations", countCompilations);
  defineEinsum(module);
  definePattern(module);
  definePlan(module);
  defineFunction(module);
  defineOperations(module);
  defineStrided(module);
}
