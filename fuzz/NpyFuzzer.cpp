//===- NpyFuzzer.cpp - Fuzzes the reader of .npy files --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npy.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ein;

static std::optional<Array> read(StringRef file) {
  auto take = [&](char *bytes, size_t size) -> llvm::Expected<size_t> {
    StringRef part = file.take_front(size);
    llvm::copy(part, bytes);
    file = file.drop_front(part.size());
    return part.size();
  };
  return llvm::expectedToOptional(readNpy(take, file.size()));
}

static std::string write(const Array &array) {
  std::string file;
  llvm::raw_string_ostream stream(file);
  writeNpy(stream, array);
  return file;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (std::optional<Array> array =
          read(llvm::toStringRef(ArrayRef(data, size)))) {
    std::string file = write(*array);
    std::optional<Array> again = read(file);
    if (!again || write(*again) != file)
      std::abort();
  }
  return 0;
}
