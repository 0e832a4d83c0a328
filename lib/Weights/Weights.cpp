//===- Weights.cpp - Large constants that stay in files -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Weights/Weights.h"
#include "Platform/Files.h"
#include "Platform/Memory.h"
#include "Support/Ranges.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ein;

int64_t Packing::getBytes() const {
  int64_t bytes = 1;
  for (size_t index = 1; index < numbers.size(); index += 2)
    bytes *= numbers[index];
  return bytes;
}

/// Copies runs of `Bytes` bytes, or of any length if that is 0, and returns the
/// end of the copy. A known length makes each short run one move.
template <size_t Bytes>
static char *gatherRuns(ArrayRef<int64_t> axes, size_t bytes, const char *from,
                        char *to) {
  for (int64_t index = 0, extent = axes[0], stride = axes[1]; index < extent;
       ++index, from += stride)
    to = axes.size() > 2
             ? gatherRuns<Bytes>(axes.drop_front(2), bytes, from, to)
             : static_cast<char *>(
                   std::memcpy(to, from, Bytes ? Bytes : bytes)) +
                   bytes;
  return to;
}

void Packing::apply(const char *tensor, char *packed) const {
  size_t bytes = numbers.end()[-2];
  auto *gather = bytes == 1   ? gatherRuns<1>
                 : bytes == 2 ? gatherRuns<2>
                 : bytes == 4 ? gatherRuns<4>
                              : gatherRuns<0>;
  gather(isRun() ? ArrayRef<int64_t>{1, 0}
                 : ArrayRef(numbers).drop_front().drop_back(2),
         bytes, tensor + numbers.front(), packed);
}

static Error describeFileError(const StoredTensor &tensor,
                               std::string_view cause) {
  return invalid(tensor.path, ": error: ", cause);
}

static Result<Descriptor> openFileOf(const StoredTensor &tensor) {
  Result<Descriptor> file = openForReading(tensor.path);
  if (!file)
    return describeFileError(tensor, file.getError().message);
  return file;
}

static Result<std::string> digestTensor(const StoredTensor &tensor,
                                        const Descriptor &file,
                                        ChunkVisitor visit) {
  Result<std::string> found = digest(file, tensor.offset, tensor.bytes, visit);
  return found ? found : describeFileError(tensor, found.getError().message);
}

static MaybeError checkDigest(const StoredTensor &tensor,
                              const Result<std::string> &found) {
  if (!found)
    return found.getError();
  if (*found == tensor.digest)
    return std::nullopt;
  return describeFileError(tensor, "the file has changed since the model was "
                                   "loaded; load that again");
}

Result<std::string> StoredTensor::readDigest() const {
  Result<Descriptor> file = openFileOf(*this);
  return file ? digestTensor(*this, *file, nullptr) : file.getError();
}

MaybeError ein::checkUnchanged(const std::vector<StoredTensor> &tensors) {
  // The digest of a whole file vouches for the tensors in it.
  std::string_view wholeFile;
  for (const StoredTensor &tensor : tensors) {
    if (tensor.path == wholeFile)
      continue;
    if (MaybeError error = checkDigest(tensor, tensor.readDigest()))
      return error;
    if (tensor.offset == 0 && tensor.bytes == kRestOfFile)
      wholeFile = tensor.path;
  }
  return std::nullopt;
}

Result<std::shared_ptr<const TensorFiles>>
TensorFiles::open(const std::vector<StoredTensor> &tensors) {
  auto opened = std::make_shared<TensorFiles>();
  for (const StoredTensor &tensor : tensors) {
    if (tensor.name.empty())
      continue;
    opened->tensors[tensor.name] = tensor;
    if (opened->files.count(tensor.path))
      continue;
    Result<Descriptor> file = openFileOf(tensor);
    if (!file)
      return file.getError();
    opened->files[tensor.path] = {std::move(*file), getFileStamp(tensor.path)};
  }
  return std::shared_ptr<const TensorFiles>(opened);
}

MaybeError TensorFiles::scan(const StoredTensor &tensor,
                             ChunkVisitor visit) const {
  const Descriptor &kept = files.at(tensor.path).descriptor;
  MaybeError error = checkDigest(tensor, digestTensor(tensor, kept, visit));
  if (!error || kept)
    return error;
  // The host has closed our descriptor, but the path may still serve.
  Result<Descriptor> file = openFileOf(tensor);
  return checkDigest(tensor, file ? digestTensor(tensor, *file, visit)
                                  : file.getError());
}

MaybeError TensorFiles::read(const std::string &name, const Packing &packing,
                             char *packed) const {
  const StoredTensor &tensor = get(name);
  // Only all of a tensor's bytes can be checked, so a part is copied in
  // passing.
  auto readRun = [&](char *to, int64_t start, int64_t bytes) {
    return scan(tensor, [&](int64_t offset, std::string_view chunk) {
      int64_t first = std::max(start, offset),
              end = std::min(start + bytes, offset + llvm::size(chunk));
      if (first < end)
        chunk.copy(to + (first - start), end - first, first - offset);
    });
  };
  if (packing.isRun())
    return readRun(packed, packing.numbers.front(), packing.getBytes());
  Result<Memory> whole = Memory::allocate(tensor.bytes);
  if (MaybeError error =
          whole ? readRun(whole->data(), 0, tensor.bytes) : whole.getError())
    return error;
  packing.apply(whole->data(), packed);
  return std::nullopt;
}
