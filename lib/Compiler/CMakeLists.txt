add_einc_library(Compiler
  Array.cpp
  Cache.cpp
  Dialects.cpp
  Executable.cpp
  Explanation.cpp
  Header.cpp
  Npy.cpp
  ObjectFile.cpp
  Pipeline.cpp
  Program.cpp
  Session.cpp
  Signature.cpp
  ThreadPool.cpp
  LINK EincCodegen EincConversion EincOnnx Threads::Threads)

# Generated headers repeat the ABI, so that they need no other file.
set(abi_path ${PROJECT_SOURCE_DIR}/include/einc/abi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${abi_path})
file(READ ${abi_path} abi)
file(CONFIGURE OUTPUT AbiHeader.inc CONTENT "R\"abi(@abi@)abi\"" @ONLY)
target_include_directories(EincCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
