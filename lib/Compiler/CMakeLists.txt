add_einc_library(Compiler
  Array.cpp
  ContractionProgram.cpp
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
# follow the macro's name are compiled as one.
function(embed_bitcode user macro code)
  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${macro}.bc)
  list(TRANSFORM ARGN PREPEND --include=${PROJECT_SOURCE_DIR}/lib/ OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${bitcode} DEPFILE ${bitcode}.d
    COMMAND ${EINC_CLANG} -c -emit-llvm -O1 -fPIC -fno-stack-protector -U_FORTIFY_SOURCE -MD
            -MF ${bitcode}.d -I${PROJECT_SOURCE_DIR}/include ${includes}
            ${PROJECT_SOURCE_DIR}/lib/${code} -o ${bitcode})
  set_source_files_properties(${user} PROPERTIES OBJECT_DEPENDS ${bitcode})
  target_compile_definitions(EincCompiler PRIVATE ${macro}="${bitcode}")
endfunction()
embed_bitcode(ObjectFile.cpp EINC_POOL_BITCODE Runtime/Pool.c Platform/Thread.c Platform/ControlGroup.c)
embed_bitcode(WeightFile.cpp EINC_LOADER_BITCODE Compiler/WeightLoader.c)

# Generated headers repeat the ABI, so that they need no other file.
set(abi_path ${PROJECT_SOURCE_DIR}/include/einc/abi.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${abi_path})
file(READ ${abi_path} abi)
file(CONFIGURE OUTPUT AbiHeader.inc CONTENT "R\"abi(@abi@)abi\"" @ONLY)
target_include_directories(EincCompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
