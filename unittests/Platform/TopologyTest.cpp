//===- TopologyTest.cpp - Tests on mock trees of CPUs ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/Topology.h"
#include "MockRoot.h"

#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>

using llvm::formatv;
using testing::ElementsAre;

namespace {
struct TopologyTest : MockRoot {
  /// Describes two nodes of 16 cores, with 8 under each L3. Linux numbers the
  /// second thread of each core after all the first ones.
  void writeServer() {
    for (int thread = 0; thread < 64; ++thread) {
      int core = thread % 32, first = core / 8 * 8;
      std::string folder = formatv("/sys/devices/system/cpu/cpu{0}/", thread);
      write(folder + "topology/thread_siblings_list",
            formatv("{0},{1}\n", core, core + 32));
      write(folder + "cache/index3/shared_cpu_list",
            formatv("{0}-{1},{2}-{3}\n", first, first + 7, first + 32,
                    first + 39));
      write(folder + "cache/index0/size", "48K\n");
      write(folder + "cache/index2/size", "1024K\n");
      write(folder + "cache/index3/size", "32768K\n");
    }
    write("/sys/devices/system/node/node0/cpulist", "0-15,32-47\n");
    write("/sys/devices/system/node/node1/cpulist", "16-31,48-63\n");
  }

  /// Reads the topology of the threads whose bits are set.
  EincTopology read(uint64_t bits) {
    cpu_set_t threads = {};
    for (int thread = 0; thread < 64; ++thread)
      if (bits >> thread & 1)
        CPU_SET(thread, &threads);
    return eincReadTopologyUnder(root.c_str(), &threads);
  }

  std::vector<int> count(uint64_t bits) {
    EincTopology found = read(bits);
    return {found.hardwareThreads, found.cores, found.level3Caches,
            found.nodes};
  }
};
} // namespace

TEST_F(TopologyTest, CountsSiblingsAsOneCore) {
  writeServer();
  EXPECT_THAT(count(UINT64_MAX), ElementsAre(64, 32, 4, 2));
  EXPECT_EQ(read(2).level1Bytes, 48 << 10);
  EXPECT_EQ(read(2).level2Bytes, 1 << 20);
  EXPECT_EQ(read(2).level3Bytes, 32 << 20);
}

TEST_F(TopologyTest, CountsOnlyWhatTheProcessMayUse) {
  writeServer();
  EXPECT_THAT(count(0x0000'0003'0000'0003), ElementsAre(4, 2, 1, 1));
  EXPECT_THAT(count(0x0001'8000'0000'0000), ElementsAre(2, 2, 2, 2));
}

TEST_F(TopologyTest, TakesEachThreadForACoreWithoutFiles) {
  EXPECT_THAT(count(0xf0), ElementsAre(4, 4, 1, 1));
  EXPECT_EQ(read(0xf0).level3Bytes, 0);
}
