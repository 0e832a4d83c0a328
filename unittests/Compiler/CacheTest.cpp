//===- CacheTest.cpp - Tests of the disk cache ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Cache.h"

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

#include <filesystem>

using namespace mlir::ein;

namespace {
struct Cache : testing::Test {
  Cache() {
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("einc", folder));
  }
  ~Cache() override { std::filesystem::remove_all(folder.c_str()); }

  /// Whether a program that negates `count` numbers had to be compiled.
  bool compiles(int count, const CompileOptions &options = {},
                uint64_t maxBytes = 1 << 20) {
    std::string source = "!t = tensor<" + std::to_string(count) +
                         "xf32> func.func @main(%x: !t) -> !t {"
                         "%y = arith.negf %x : !t return %y : !t }";
    Program program = llvm::cantFail(
        Program::parse(llvm::MemoryBuffer::getMemBufferCopy(source)));
    bool compiled = false;
    llvm::cantFail(DiskCache(folder.c_str(), maxBytes)
                       .compile(program, options, compiled));
    return compiled;
  }

  uint64_t getBytes() {
    uint64_t bytes = 0;
    for (const auto &entry :
         std::filesystem::directory_iterator(folder.c_str()))
      bytes += entry.file_size();
    return bytes;
  }

  llvm::SmallString<128> folder;
};
} // namespace

TEST_F(Cache, TellsProgramsAndCpusApart) {
  EXPECT_TRUE(compiles(4));
  EXPECT_TRUE(compiles(5));
  EXPECT_FALSE(compiles(4));
  CompileOptions options;
  options.cpu = "x86-64-v2";
  EXPECT_TRUE(compiles(4, options));
}

TEST_F(Cache, StaysWithinItsSize) {
  compiles(1);
  uint64_t limit = 3 * getBytes();
  for (int count = 2; count < 8; ++count)
    compiles(count, {}, limit);
  EXPECT_GT(getBytes(), 0U);
  EXPECT_LE(getBytes(), limit);
}
