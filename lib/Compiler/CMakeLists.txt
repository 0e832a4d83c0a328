add_einc_library(Compiler
  Array.cpp
  ContractionProgram.cpp
  CpuGuard.cpp
  Dialects.cpp
  Explanation.cpp
  Header.cpp
  Link.cpp
  ObjectFile.cpp
  Pipeline.cpp
  Prebuild.cpp
  Program.cpp
  Scalars.cpp
  Session.cpp
  WeightFile.cpp
  LINK EincCatalog EincCodegen EincConversion EincOnnx EincProtocol)

# Compiled libraries carry some C code, which a source file embeds as bitcode. The C files that
# follow the macro's name are compiled as one, with any FLAGS.
function(embed_bitcode user macro code)
  cmake_parse_arguments(ARG "" "" FLAGS ${ARGN})
  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${macro}.bc)
  list(TRANSFORM ARG_UNPARSED_ARGUMENTS PREPEND --include=${PROJECT_SOURCE_DIR}/lib/
       OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${bitcode} DEPFILE ${bitcode}.d
    COMMAND ${EINC_CLANG} -c -emit-llvm -O1 -fPIC -fno-stack-protector -U_FORTIFY_SOURCE -MD
            -MF ${bitcode}.d -I${PROJECT_SOURCE_DIR}/include ${includes} ${ARG_FLAGS}
            ${PROJECT_SOURCE_DIR}/lib/${code} -o ${bitcode})
  set_property(SOURCE ${user} APPEND PROPERTY OBJECT_DEPENDS ${bitcode})
  target_compile_definitions(EincCompiler PRIVATE ${macro}="${bitcode}")
endfunction()
embed_bitcode(ObjectFile.cpp EINC_POOL_BITCODE Runtime/Pool.c Platform/Thread.c Platform/Topology.c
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
