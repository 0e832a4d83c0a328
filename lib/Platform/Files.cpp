//===- Files.cpp - Opening files, and noticing that they change -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Files.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>

using namespace mlir;
using namespace mlir::ein;

Result<Descriptor> ein::openForReading(const std::string &path) {
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return invalid(std::strerror(errno));
  return Descriptor(file);
}

std::string ein::getFileStamp(const std::string &path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0)
    return "";
  return std::to_string(status.st_size) + " " +
         std::to_string(status.st_ctim.tv_sec) + " " +
         std::to_string(status.st_ctim.tv_nsec);
}

void ein::surviveFileSizeLimit() { std::signal(SIGXFSZ, SIG_IGN); }
