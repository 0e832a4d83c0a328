//===- Allocate.cpp - Results that start a cache line ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// NumPy aligns its arrays to 16 bytes, so each 64-byte vector of a kernel would
// straddle two cache lines. It lets a caller supply the allocator instead, and
// an array from that owns its elements like any other.
//
//===----------------------------------------------------------------------===//

#include "Machine/CacheLine.h"
#include "Native.h"
#include "Platform/Memory.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::python;

namespace {
/// What lies right before the elements.
struct BlockHeader {
  void *block;
  size_t bytes;
};
} // namespace

static BlockHeader &getHeader(void *elements) {
  return static_cast<BlockHeader *>(elements)[-1];
}

/// This pads a block from `malloc`, because `posix_memalign` splits off small
/// pieces that keep glibc from using a freed block again.
static void *allocateAligned(void *, size_t bytes) {
  // From this many bytes on, NumPy too asks for huge pages.
  constexpr size_t kHugeBytes = 4 << 20;
  auto *block = static_cast<char *>(std::malloc(bytes + kLineBytes));
  if (!block)
    return nullptr;
  char *elements =
      block + kLineBytes - reinterpret_cast<uintptr_t>(block) % kLineBytes;
  getHeader(elements) = {block, bytes};
  if (bytes >= kHugeBytes)
    adviseHugePages(elements, bytes);
  return elements;
}

static void *allocateZeros(void *, size_t count, size_t size) {
  void *elements = allocateAligned(nullptr, count * size);
  return elements ? std::memset(elements, 0, count * size) : nullptr;
}

static void release(void *, void *elements, size_t) {
  if (elements)
    std::free(getHeader(elements).block);
}

static void *reallocate(void *, void *old, size_t bytes) {
  void *elements = allocateAligned(nullptr, bytes);
  if (elements && old) {
    std::memcpy(elements, old, std::min(bytes, getHeader(old).bytes));
    release(nullptr, old, 0);
  }
  return elements;
}

static PyDataMem_Handler alignedHandler = {
    "einc", 1, {nullptr, allocateAligned, allocateZeros, reallocate, release}};

nb::object python::allocateArray(PyArray_Descr *type, ArrayRef<int64_t> shape,
                                 const int64_t *strides) {
  // Below this many bytes, changing the allocator takes longer than it saves.
  constexpr double kAlignedBytes = 32 << 10;
  static PyObject *handler =
      PyCapsule_New(&alignedHandler, "mem_handler", nullptr);
  auto bytes = static_cast<double>(PyDataType_ELSIZE(type));
  for (int64_t extent : shape)
    bytes *= static_cast<double>(extent);
  nb::object previous = nb::steal(
      bytes < kAlignedBytes ? nullptr : PyDataMem_SetHandler(handler));
  Py_INCREF(reinterpret_cast<PyObject *>(type));
  nb::object array = nb::steal(
      PyArray_NewFromDescr(&PyArray_Type, type, static_cast<int>(shape.size()),
                           shape.data(), strides, nullptr, 0, nullptr));
  if (previous.is_valid()) {
    nb::error_scope pending;
    Py_XDECREF(PyDataMem_SetHandler(previous.ptr()));
  }
  if (!array.is_valid())
    throw nb::python_error();
  return array;
}
