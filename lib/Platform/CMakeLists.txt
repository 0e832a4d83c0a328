add_einc_library(Platform WITHOUT_LLVM
  ChildProcess.cpp
  Clock.cpp
  ControlGroup.c
  Cpu.c
  Descriptor.cpp
  Digest.cpp
  DiskCache.cpp
  Files.cpp
  Libraries.cpp
  Lock.cpp
  Memory.cpp
  Progress.cpp
  Socket.cpp
  Thread.c
  Topology.c
  LINK EincSupport Threads::Threads)
target_include_directories(EincPlatform PRIVATE ${XXHASH_INCLUDE_DIR})
