add_einc_library(Platform WITHOUT_LLVM
  ControlGroup.c
  Cpu.c
  Descriptor.cpp
  Digest.cpp
  Lock.cpp
  Memory.cpp
  Progress.cpp
  Thread.c
  Topology.c
  LINK EincSupport Threads::Threads)
target_include_directories(EincPlatform PRIVATE ${XXHASH_INCLUDE_DIR})
