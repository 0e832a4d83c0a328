//===- OutputFiles.cpp - Write files whole or not at all ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Commands.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::ein;
namespace fs = llvm::sys::fs;

static llvm::Error finish(llvm::raw_fd_ostream &stream,
                          const tool::OutputFile &file) {
  file.write(stream);
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return llvm::errorCodeToError(code);
}

namespace {
struct Staged {
  fs::TempFile temporary;
  std::string path;
};
} // namespace

static llvm::Error stage(const tool::OutputFile &file,
                         std::vector<Staged> &staged) {
  fs::file_status old;
  bool exists = !fs::status(file.path, old);
  // A device or a pipe must not be replaced.
  if (file.path == "-" || (exists && !fs::is_regular_file(old))) {
    std::error_code code;
    llvm::raw_fd_ostream stream(file.path, code);
    return code ? llvm::errorCodeToError(code) : finish(stream, file);
  }
  SmallString<128> target(file.path);
  if (exists)
    if (std::error_code code = fs::real_path(file.path, target))
      return llvm::errorCodeToError(code);
  SmallString<128> model(llvm::sys::path::parent_path(target));
  llvm::sys::path::append(model, ".einc-%%%%%%%%");
  unsigned mode = exists ? old.permissions()
                         : fs::all_read | fs::all_write |
                               (file.isExecutable ? fs::all_exe : fs::no_perms);
  llvm::Expected<fs::TempFile> temporary = fs::TempFile::create(model, mode);
  if (!temporary)
    return temporary.takeError();
  staged.push_back({std::move(*temporary), std::string(target)});
  llvm::raw_fd_ostream stream(staged.back().temporary.FD,
                              /*shouldClose=*/false);
  return finish(stream, file);
}

void tool::writeFiles(ArrayRef<OutputFile> files) {
  std::vector<Staged> staged;
  for (const OutputFile &file : files) {
    if (llvm::Error error = stage(file, staged)) {
      for (Staged &written : staged)
        llvm::consumeError(written.temporary.discard());
      fail("cannot write: " + toString(std::move(error)), file.path);
    }
  }
  for (Staged &written : staged)
    check(written.temporary.keep(written.path), written.path);
}
