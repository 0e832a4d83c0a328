//===- Libraries.cpp - What the dynamic loader knows ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Libraries.h"

#include <dlfcn.h>
#include <filesystem>

using namespace mlir;

void *ein::findSystemFunction(const std::string &name) {
  if (void *address = dlsym(RTLD_DEFAULT, name.c_str()))
    return address;
  // The process may have loaded these without making their symbols global.
  for (const char *library : {"libm.so.6", "libgcc_s.so.1"})
    if (void *handle = dlopen(library, RTLD_NOW))
      if (void *address = dlsym(handle, name.c_str()))
        return address;
  return nullptr;
}

std::string ein::getPathBesideBinary(const std::string &name) {
  // The address of a variable that is not exported lies in this very binary.
  static const char anchor = 0;
  Dl_info binary{};
  dladdr(&anchor, &binary);
  std::error_code ignored;
  return std::filesystem::absolute(binary.dli_fname, ignored)
      .replace_filename(name);
}
