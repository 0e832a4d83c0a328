add_einc_library(Compiler
  Array.cpp
  ContractionProgram.cpp
  Dialects.cpp
  Explanation.cpp
  Header.cpp
  Link.cpp
  Npy.cpp
  ObjectFile.cpp
  Pipeline.cpp
  Prebuild.cpp
  Program.cpp
  Scalars.cpp
  Session.cpp
  LINK EincCodegen EincConversion EincOnnx)

# Compiled libraries carry the runtime's thread pool.
set(pool ${PROJECT_SOURCE_DIR}/lib/Runtime/Pool.c)
set(pool_bitcode ${CMAKE_CURRENT_BINARY_DIR}/Pool.bc)
add_custom_command(OUTPUT ${pool_bitcode} DEPENDS ${pool}
  COMMAND ${EINC_CLANG} -c -emit-llvm -O1 -fPIC -fno-stack-protector -U_FORTIFY_SOURCE
          -I${PROJECT_SOURCE_DIR}/include ${pool} -o ${pool_bitcode})
set_source_files_properties(ObjectFile.cpp PROPERTIES OBJECT_DEPENDS ${pool_bitcode}
  COMPILE_DEFINITIONS EINC_POOL_BITCODE="${pool_bitcode}")

# Generated headers repeat the ABI, so that they need no other file.
set(abi_path ${PROJECT_SOURCE_DIR}/include/einc/abi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${abi_path})
file(READ ${abi_path} abi)
file(CONFIGURE OUTPUT AbiHeader.inc CONTENT "R\"abi(@abi@)abi\"" @ONLY)
target_include_directories(EincCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
