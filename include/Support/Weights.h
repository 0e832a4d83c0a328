//===- Weights.h - Large constants that stay in files -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The compiler never sees the elements of a model's weights. It notes the
// layout that its code needs, and the loader packs them into that layout.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_SUPPORT_WEIGHTS_H
#define EINC_SUPPORT_WEIGHTS_H

#include "Support/Descriptor.h"
#include "Support/Error.h"

#include <map>
#include <memory>
#include <vector>

namespace mlir::ein {

/// What tells one state of a file from another.
struct FileStamp {
  uint64_t device = 0, inode = 0;
  int64_t bytes = -1;
  /// When its contents, and when anything about it, last changed, in
  /// nanoseconds.
  int64_t written = 0, changed = 0;
  /// Whether the last change was long enough ago that any further one must give
  /// another stamp, even on a file system with coarse times.
  bool isSettled = false;

  /// These give the default stamp if there is no such file.
  static FileStamp get(const std::string &path);
  static FileStamp get(const Descriptor &file);
  std::string str() const;
};

/// The data of a program's resource, which lies in a file. An entry without a
/// name only records a file from which a tensor was copied into the program, so
/// that a cache notices when that file changes.
struct StoredTensor {
  std::string name, path = {};
  int64_t offset = 0, bytes = 0;
  FileStamp stamp = {};
};

/// A selection of a tensor's bytes, in a new order.
struct Packing {
  /// The offset of the first byte. The axes follow, outermost first, each as
  /// its extent and then its stride in bytes. The last one runs over successive
  /// bytes.
  std::vector<int64_t> numbers;

  static Packing getWhole(int64_t bytes) { return {{0, bytes, 1}}; }
  int64_t getBytes() const;
  /// Whether the bytes are one run of the tensor.
  bool isRun() const { return numbers.size() == 3; }
  void apply(const char *tensor, char *packed) const;
};

/// A constant that code refers to by a symbol, and does not hold.
struct Weight {
  std::string symbol;
  /// The name of a stored tensor. Without one, `bytes` has the data.
  std::string tensor;
  Packing packing;
  std::string bytes = {};
};

/// Keeps the files of some tensors open, so that they may be removed or
/// replaced. It reads them and never maps them, as a mapped file that is cut
/// kills its process.
class TensorFiles {
public:
  static Result<std::shared_ptr<const TensorFiles>>
  open(const std::vector<StoredTensor> &tensors);

  /// A number that no other object of this class in the process has had.
  uint64_t getNumber() const { return number; }
  const StoredTensor &get(const std::string &name) const {
    return tensors.at(name);
  }
  /// The tensors, with paths by which another process opens the very same
  /// files.
  std::vector<StoredTensor> share() const;
  /// Fails if the file has been written to since it was opened.
  MaybeError read(const std::string &name, const Packing &packing,
                  char *packed) const;

private:
  uint64_t number = 0;
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, Descriptor> files;
};

} // namespace mlir::ein

#endif // EINC_SUPPORT_WEIGHTS_H
