//===- Weights.cpp - Large constants that stay in files -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/Weights.h"
#include "Support/Memory.h"
#include "Support/Ranges.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>

using namespace mlir;
using namespace mlir::ein;

static int64_t countNanoseconds(timespec time) {
  return time.tv_sec * std::nano::den + time.tv_nsec;
}

FileStamp FileStamp::get(const Descriptor &file) {
  struct stat status;
  if (fstat(*file, &status) != 0)
    return {};
  // FAT has the coarsest times of the usual file systems.
  constexpr std::chrono::seconds kResolution(2);
  std::chrono::nanoseconds changed(countNanoseconds(status.st_ctim));
  return {status.st_dev,
          status.st_ino,
          status.st_size,
          countNanoseconds(status.st_mtim),
          changed.count(),
          changed + kResolution <
              std::chrono::system_clock::now().time_since_epoch()};
}

FileStamp FileStamp::get(const std::string &path) {
  return get(Descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC)));
}

std::string FileStamp::str() const {
  return std::to_string(device) + " " + std::to_string(inode) + " " +
         std::to_string(bytes) + " " + std::to_string(written) + " " +
         std::to_string(changed);
}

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

static MaybeError checkUnchanged(const StoredTensor &tensor,
                                 const Descriptor &file) {
  FileStamp now = FileStamp::get(file);
  if (now.bytes == tensor.stamp.bytes && now.written == tensor.stamp.written)
    return std::nullopt;
  return invalid(tensor.path, ": error: the file has changed since the model "
                              "was loaded; load that again");
}

Result<std::shared_ptr<const TensorFiles>>
TensorFiles::open(const std::vector<StoredTensor> &tensors) {
  static std::atomic<uint64_t> count = 0;
  auto opened = std::make_shared<TensorFiles>();
  opened->number = ++count;
  for (const StoredTensor &tensor : tensors) {
    if (tensor.name.empty())
      continue;
    opened->tensors[tensor.name] = tensor;
    Descriptor &file = opened->files[tensor.path];
    if (!file &&
        !(file = Descriptor(::open(tensor.path.c_str(), O_RDONLY | O_CLOEXEC))))
      return invalid(tensor.path, ": error: ", std::strerror(errno));
    if (MaybeError error = checkUnchanged(tensor, file))
      return *error;
  }
  return std::shared_ptr<const TensorFiles>(opened);
}

std::vector<StoredTensor> TensorFiles::share() const {
  std::vector<StoredTensor> shared;
  for (const auto &[name, tensor] : tensors)
    shared.emplace_back(tensor).path = "/proc/" + std::to_string(getpid()) +
                                       "/fd/" +
                                       std::to_string(*files.at(tensor.path));
  return shared;
}

MaybeError TensorFiles::read(const std::string &name, const Packing &packing,
                             char *packed) const {
  const StoredTensor &tensor = get(name);
  const Descriptor &file = files.at(tensor.path);
  auto readRange = [&](char *to, int64_t offset, int64_t bytes) -> MaybeError {
    ssize_t done = 0;
    for (; bytes > 0 &&
           (done = pread(*file, to, bytes, tensor.offset + offset)) > 0;
         bytes -= done, offset += done)
      to += done;
    if (MaybeError error = checkUnchanged(tensor, file); error || bytes == 0)
      return error;
    return invalid(tensor.path, ": error: cannot read '", name,
                   "': ", done < 0 ? std::strerror(errno) : "the file ends");
  };
  if (packing.isRun())
    return readRange(packed, packing.numbers.front(), packing.getBytes());
  Result<Memory> whole = Memory::allocate(tensor.bytes);
  if (MaybeError error =
          whole ? readRange(whole->data(), 0, tensor.bytes) : whole.getError())
    return error;
  packing.apply(whole->data(), packed);
  return std::nullopt;
}
