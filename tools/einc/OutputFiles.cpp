//===- OutputFiles.cpp - Write files whole or not at all ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Commands.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace mlir;
using namespace mlir::ein;
namespace fs = llvm::sys::fs;

static llvm::Error finish(llvm::raw_fd_ostream &stream,
                          const tool::OutputFile &file) {
  file.write(stream);
  // Some file systems report a full disk only on closing.
  if (file.path == "-")
    stream.flush();
  else
    stream.close();
  std::error_code code = stream.error();
  stream.clear_error();
  return llvm::errorCodeToError(code);
}

namespace {
struct Staged {
  SmallString<128> temporary, target;
};
} // namespace

/// The path without links, so that a file has one name.
static std::error_code resolve(StringRef path, bool exists,
                               SmallVectorImpl<char> &resolved) {
  if (exists)
    return fs::real_path(path, resolved);
  StringRef folder = llvm::sys::path::parent_path(path);
  std::error_code code = fs::real_path(folder.empty() ? "." : folder, resolved);
  llvm::sys::path::append(resolved, llvm::sys::path::filename(path));
  return code;
}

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
  Staged paths;
  if (std::error_code code = resolve(file.path, exists, paths.target))
    return llvm::errorCodeToError(code);
  if (llvm::any_of(staged, [&](const Staged &other) {
        return other.target == paths.target;
      }))
    return llvm::createStringError("it is named for more than one result");
  // `fs::TempFile` would also randomize each `%` in the folder's name.
  SmallString<16> name;
  fs::createUniquePath(".einc-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  llvm::sys::path::append(paths.temporary,
                          llvm::sys::path::parent_path(paths.target), name);
  unsigned mode = exists ? old.permissions()
                         : fs::all_read | fs::all_write |
                               (file.isExecutable ? fs::all_exe : fs::no_perms);
  int descriptor = -1;
  if (std::error_code code = fs::openFileForWrite(
          paths.temporary, descriptor, fs::CD_CreateNew, fs::OF_None, mode))
    return llvm::errorCodeToError(code);
  llvm::sys::RemoveFileOnSignal(paths.temporary);
  staged.push_back(paths);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  return finish(stream, file);
}

void tool::writeFiles(ArrayRef<OutputFile> files) {
  std::vector<Staged> staged;
  auto abandon = [&](const Twine &reason, StringRef path) {
    for (const Staged &paths : staged)
      (void)fs::remove(paths.temporary);
    fail("cannot write: " + reason, path);
  };
  for (const OutputFile &file : files)
    if (llvm::Error error = stage(file, staged))
      abandon(toString(std::move(error)), file.path);
  for (const Staged &paths : staged)
    if (std::error_code code = fs::rename(paths.temporary, paths.target))
      abandon(code.message(), paths.target);
}
