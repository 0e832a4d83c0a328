//===- ControlGroupTest.cpp - Tests on mock trees of cgroups --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform/ControlGroup.h"
#include "MockRoot.h"

namespace {
struct ControlGroup : MockRoot {
  int64_t getCores() { return eincReadCoreLimit(root.c_str()); }
  int64_t getBytes() { return eincReadMemoryLimit(root.c_str()); }
};
} // namespace

TEST_F(ControlGroup, HasNoLimitWithoutFiles) {
  EXPECT_EQ(getCores(), INT64_MAX);
  EXPECT_EQ(getBytes(), INT64_MAX);
}

TEST_F(ControlGroup, TakesTheLeastOfItsParentsUnderSystemd) {
  write("/proc/self/cgroup", "0::/a.slice/b:c.service\n");
  write("/sys/fs/cgroup/a.slice/cpu.max", "250000 100000\n");
  write("/sys/fs/cgroup/a.slice/memory.max", "9000\n");
  write("/sys/fs/cgroup/a.slice/b:c.service/cpu.max", "max 100000\n");
  write("/sys/fs/cgroup/a.slice/b:c.service/memory.max", "5000\n");
  write("/sys/fs/cgroup/a.slice/other.service/cpu.max", "1000 100000\n");
  EXPECT_EQ(getCores(), 3);
  EXPECT_EQ(getBytes(), 5000);
}

TEST_F(ControlGroup, FollowsEachControllerOfVersion1UnderSlurm) {
  write("/proc/self/cgroup", "5:cpuset:/other\n4:memory:/slurm/job/step\n"
                             "3:cpuacct,cpu:/slurm/job\n0::/\n");
  write("/proc/self/mountinfo",
        "30 25 0:26 / /cg/set rw - cgroup cgroup rw,cpuset\n"
        "31 25 0:27 / /cg/time rw shared:9 - cgroup cgroup rw,cpuacct,cpu\n"
        "32 25 0:28 / /cg/bytes rw - cgroup cgroup rw,memory\n");
  write("/cg/time/cpu.cfs_quota_us", "-1\n");
  write("/cg/time/cpu.cfs_period_us", "100000\n");
  write("/cg/time/slurm/job/cpu.cfs_quota_us", "400000\n");
  write("/cg/time/slurm/job/cpu.cfs_period_us", "100000\n");
  write("/cg/bytes/slurm/job/memory.limit_in_bytes", "7000\n");
  write("/cg/bytes/slurm/job/step/memory.limit_in_bytes",
        "9223372036854771712\n");
  EXPECT_EQ(getCores(), 4);
  EXPECT_EQ(getBytes(), 7000);
}

TEST_F(ControlGroup, FindsItsGroupWhereAContainerMountsASubtree) {
  write("/proc/self/cgroup", "4:memory:/docker/1/worker\n");
  write("/proc/self/mountinfo", "32 25 0:28 /docker/1 /sys/fs/cgroup/memory ro "
                                "- cgroup cgroup rw,memory\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
  EXPECT_EQ(getBytes(), 8000);
  write("/sys/fs/cgroup/memory/worker/memory.limit_in_bytes", "6000\n");
  EXPECT_EQ(getBytes(), 6000);
}
