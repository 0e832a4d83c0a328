//===- DiskCacheTest.cpp - Tests of the cache of code ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/DiskCache.h"

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

using namespace mlir::ein;

namespace fs = std::filesystem;

namespace {
struct DiskCacheTest : testing::Test {
  DiskCacheTest() {
    llvm::SmallString<128> made;
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("einc", made));
    folder = made.c_str();
    fs::permissions(folder, fs::perms::owner_all);
  }
  ~DiskCacheTest() override { fs::remove_all(folder); }

  fs::path folder;
};
} // namespace

TEST_F(DiskCacheTest, TellsKeysApart) {
  DiskCache cache(folder);
  cache.write("a", "first");
  cache.write("b", "second");
  EXPECT_EQ(cache.read("a"), "first");
  EXPECT_EQ(cache.read("c"), std::nullopt);
  fs::rename(folder / "b", folder / "a");
  EXPECT_EQ(cache.read("a"), std::nullopt);
}

TEST_F(DiskCacheTest, IgnoresADamagedEntry) {
  DiskCache cache(folder);
  cache.write("a", "first");
  fs::permissions(folder / "a", fs::perms::owner_write, fs::perm_options::add);
  std::fstream(folder / "a", std::ios::in | std::ios::out) << 'F';
  EXPECT_EQ(cache.read("a"), std::nullopt);
}

TEST_F(DiskCacheTest, IgnoresWhatOthersMayHaveWritten) {
  DiskCache cache(folder);
  cache.write("a", "first");
  fs::permissions(folder, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.read("a"), std::nullopt);
}

TEST_F(DiskCacheTest, KeepsNoEntryThatWouldPushOutMostOthers) {
  constexpr size_t kLimit = 1 << 18;
  DiskCache cache(folder, kLimit);
  cache.write("large", std::string(kLimit * 5 / 8, 'x'));
  EXPECT_FALSE(cache.read("large").has_value());
}

TEST_F(DiskCacheTest, StaysWithinItsSize) {
  constexpr size_t kLimit = 1 << 18;
  DiskCache cache(folder, kLimit);
  for (int key = 0; key < 20; ++key)
    cache.write(std::to_string(key), std::string(kLimit / 8, 'x'));
  size_t bytes = 0;
  for (const auto &entry : fs::directory_iterator(folder))
    bytes += entry.file_size();
  EXPECT_GT(bytes, kLimit / 2);
  EXPECT_LE(bytes, kLimit);
}
