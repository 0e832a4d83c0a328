//===- MockRoot.h - A scratch folder that stands for / ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_UNITTESTS_PLATFORM_MOCKROOT_H
#define EINC_UNITTESTS_PLATFORM_MOCKROOT_H

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

struct MockRoot : testing::Test {
  MockRoot() {
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("einc", root));
  }
  ~MockRoot() override { std::filesystem::remove_all(root.c_str()); }

  void write(const std::string &name, const std::string &text) {
    std::filesystem::path path = root.c_str() + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  llvm::SmallString<128> root;
};

#endif // EINC_UNITTESTS_PLATFORM_MOCKROOT_H
