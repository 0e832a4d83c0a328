//===- Weights.h - Large constants that stay in files -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The compiler never sees the elements of a model's weights. It notes the
// layout that its code needs, and the loader packs them into that layout.
//
// A file's times say nothing sure of its contents: a write through a mapping
// need not change them. So a tensor is known by the digest of its bytes, and
// every read is checked against that.
//
//===----------------------------------------------------------------------===//

#ifndef EINC_WEIGHTS_WEIGHTS_H
#define EINC_WEIGHTS_WEIGHTS_H

#include "Platform/Digest.h"

#include <map>
#include <memory>
#include <vector>

namespace mlir::ein {

/// The data of a program's resource, which lies in a file. An entry without a
/// name only records bytes from which the program was made, so that a cache
/// notices when they change. Its length may be `kRestOfFile`.
struct StoredTensor {
  std::string name, path = {};
  int64_t offset = 0, bytes = 0;
  /// The digest of those bytes when the program was loaded.
  std::string digest = {};

  /// The digest of the bytes that the path now leads to.
  Result<std::string> readDigest() const;
};

/// Fails unless the files still hold what the digests stand for.
MaybeError checkUnchanged(const std::vector<StoredTensor> &tensors);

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

  const StoredTensor &get(const std::string &name) const {
    return tensors.at(name);
  }
  const std::map<std::string, StoredTensor> &getTensors() const {
    return tensors;
  }
  /// The stamp that a tensor's file had when it was opened.
  const std::string &getStamp(const StoredTensor &tensor) const {
    return files.at(tensor.path).stamp;
  }
  /// Fails if the tensor's bytes have changed since the program was loaded.
  MaybeError read(const std::string &name, const Packing &packing,
                  char *packed) const;

private:
  struct OpenFile {
    Descriptor descriptor;
    std::string stamp;
  };

  MaybeError scan(const StoredTensor &tensor, ChunkVisitor visit) const;

  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, OpenFile> files;
};

} // namespace mlir::ein

#endif // EINC_WEIGHTS_WEIGHTS_H
