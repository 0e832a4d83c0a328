//===- Native.h - What the files of the extension share ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_PYTHON_NATIVE_NATIVE_H
#define EINC_PYTHON_NATIVE_NATIVE_H

#include "Protocol/Signature.h"
#include "Runtime/Function.h"

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL eincNumPyApi
#ifndef EINC_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace mlir::ein::python {

namespace nb = nanobind;

void defineEinsum(nb::module_ &module);
void definePattern(nb::module_ &module);
void definePlan(nb::module_ &module);
void defineFunction(nb::module_ &module);
void defineOperations(nb::module_ &module);
void defineStrided(nb::module_ &module);

/// The search for the order of more operands than this may take a while.
constexpr size_t kFewOperands = 6;

/// Raises the Python exception for an error.
[[noreturn]] void raise(const Error &error);

inline void check(const MaybeError &error) {
  if (error)
    raise(*error);
}

template <typename T>
T check(Result<T> result) {
  if (!result)
    raise(result.getError());
  return std::move(*result);
}

/// The most threads that calls may use.
unsigned getThreads();

/// Releases the interpreter's lock while it lives, if it is asked to.
class WithoutGil {
public:
  explicit WithoutGil(bool releases = true);
  WithoutGil(const WithoutGil &) = delete;
  WithoutGil &operator=(const WithoutGil &) = delete;
  ~WithoutGil();

private:
  PyThreadState *state, *outer;
};

/// Takes the interpreter's lock back while it lives, within a `WithoutGil`.
class WithGil {
public:
  WithGil();
  WithGil(const WithGil &) = delete;
  WithGil &operator=(const WithGil &) = delete;
  ~WithGil();
};

/// The `Interrupt` for calls that run within a `WithoutGil`. It runs Python's
/// signal handlers, and asks to stop if one raises an exception.
bool runSignalHandlers(double done);

/// While it lives, this thread's `runSignalHandlers` also calls a function with
/// the share of the work that is done, unless that function is `None`.
class Progress {
public:
  explicit Progress(nb::handle report)
      : outer(std::exchange(current, report)) {}
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { current = outer; }

  static inline thread_local nb::handle current;

private:
  nb::handle outer;
};

/// While it lives, this thread's calls run on PyTorch's threads, and are
/// reproducible if PyTorch's must be.
class TorchSettings {
public:
  /// `pool` is the address of the `GOMP_parallel` that PyTorch uses, or 0.
  TorchSettings(uintptr_t pool, unsigned threads, bool isDeterministic);
  TorchSettings(const TorchSettings &) = delete;
  TorchSettings &operator=(const TorchSettings &) = delete;
  ~TorchSettings();

private:
  bool wasReproducible;
};

/// The address of the first element of a PyTorch tensor.
char *getTensorAddress(nb::handle tensor);
/// The element that has this name in MLIR.
Element findNamedElement(std::string_view name);

/// Calls a function without the interpreter's lock. `provide` runs with the
/// lock, and sets the data of the results, given their shapes. It may throw.
void callFunction(
    Function &function, const EincBuffer *arguments,
    const std::vector<Sizes> &shapes, unsigned threads,
    llvm::function_ref<void(const std::vector<Sizes> &, EincBuffer *)> provide);

/// Issues a `RuntimeWarning` at the caller of a function of the package.
void warn(const std::string &message);

/// A new array that owns its elements. If it is large, they start a cache line.
/// Without strides, it is row-major.
nb::object allocateArray(PyArray_Descr *type, ArrayRef<int64_t> shape,
                         const int64_t *strides);

} // namespace mlir::ein::python

#endif // EINC_PYTHON_NATIVE_NATIVE_H
