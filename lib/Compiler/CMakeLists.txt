add_einc_library(Compiler
  AffineText.cpp
  Array.cpp
  ContractionProgram.cpp
  CpuGuard.cpp
  Dialects.cpp
  Explanation.cpp
  FastSelection.cpp
  Header.cpp
  HostLoops.cpp
  KernelCompiler.cpp
  KernelQueue.cpp
  Link.cpp
  LoopWeights.cpp
  ObjectFile.cpp
  ParsedModule.cpp
  Pipeline.cpp
  Prebuild.cpp
  Preparations.cpp
  Program.cpp
  Registration.cpp
  Session.cpp
  WeightFile.cpp
  LINK EincCatalog EincCodegen EincConversion EincOnnx EincProtocol)

embed_bitcode(ObjectFile.cpp EINC_POOL_BITCODE Runtime/Pool/Launch.c Runtime/Pool/Workers.c
              Runtime/Pool/DefaultThreads.c Platform/Thread.c Platform/Topology.c
              Platform/ControlGroup.c)
embed_bitcode(WeightFile.cpp EINC_LOADER_BITCODE Compiler/WeightLoader.c)
embed_bitcode(CpuGuard.cpp EINC_X86_CHECK_BITCODE Compiler/CpuCheck.c Platform/Cpu.c
              FLAGS -ffreestanding --target=x86_64-linux-gnu)
embed_bitcode(CpuGuard.cpp EINC_ARM_CHECK_BITCODE Compiler/CpuCheck.c Platform/Cpu.c
              FLAGS -ffreestanding --target=aarch64-linux-gnu)

# Generated headers repeat the ABI, so that they need no other file.
set(abi_path ${PROJECT_SOURCE_DIR}/include/einc/abi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${abi_path})
file(READ ${abi_path} abi)
file(CONFIGURE OUTPUT AbiHeader.inc CONTENT "R\"abi(@abi@)abi\"" @ONLY)
target_include_directories(EincCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
