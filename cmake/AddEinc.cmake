set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR} ${LLVM_LIBRARY_DIR})

include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${LLVM_INCLUDE_DIRS}
                    ${MLIR_INCLUDE_DIRS})
add_compile_definitions(EINC_VERSION="${PROJECT_VERSION}")
# GCC 12's std::stable_sort calls a function that its own headers deprecate.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -U__DEPRECATED)
if(EINC_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link
                      -fno-sanitize=vptr -fno-sanitize-recover=all
                      -gline-tables-only -UNDEBUG)
  add_link_options(-fsanitize=address,undefined)
endif()

if(EINC_PRECOMPILE_HEADERS)
  file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
  add_library(EincHeaders OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
  target_compile_options(EincHeaders PRIVATE -fno-exceptions)
  target_precompile_headers(EincHeaders PRIVATE
    <llvm/ADT/TypeSwitch.h>
    <mlir/Dialect/Arith/IR/Arith.h>
    <mlir/Dialect/Func/IR/FuncOps.h>
    <mlir/Dialect/LLVMIR/LLVMDialect.h>
    <mlir/Dialect/Linalg/IR/Linalg.h>
    <mlir/Dialect/MemRef/IR/MemRef.h>
    <mlir/Dialect/SCF/IR/SCF.h>
    <mlir/Dialect/Tensor/IR/Tensor.h>
    <mlir/Dialect/Vector/IR/VectorOps.h>
    <mlir/IR/PatternMatch.h>
    <mlir/Pass/PassManager.h>)
endif()

# One layer, which links only layers before it. A PLAIN one holds no IR. One WITHOUT_LLVM
# uses only LLVM's headers, has hot loops, and catches the failure of an allocation.
function(add_einc_library name)
  cmake_parse_arguments(ARG "PLAIN;WITHOUT_LLVM" "" "LINK" ${ARGN})
  add_library(Einc${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  add_library(Einc::${name} ALIAS Einc${name})
  set_target_properties(Einc${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(Einc${name} PUBLIC ${ARG_LINK})
  if(ARG_WITHOUT_LLVM)
    target_compile_definitions(Einc${name} PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
    target_compile_options(Einc${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  else()
    target_compile_options(Einc${name} PRIVATE -fno-exceptions)
  endif()
  if(NOT ARG_PLAIN AND NOT ARG_WITHOUT_LLVM)
    add_dependencies(Einc${name} EincIncGen)
    if(EINC_PRECOMPILE_HEADERS)
      target_precompile_headers(Einc${name} REUSE_FROM EincHeaders)
    endif()
  endif()
  target_include_directories(Einc${name} INTERFACE
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/einc-mlir>)
  target_compile_features(Einc${name} INTERFACE cxx_std_17)
  install(TARGETS Einc${name} EXPORT EincTargets COMPONENT Development)
endfunction()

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
  # clang-tidy reads a whole library with the flags of one of its files.
  add_compile_definitions(${macro}="${bitcode}")
endfunction()

# Makes a library hold the runtime, and no part of LLVM.
function(use_einc_runtime target)
  target_link_libraries(${target} PRIVATE EincRuntime)
  target_compile_definitions(${target} PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
  add_dependencies(${target} einc-compiler)
endfunction()

# A tool starts at the function that MAIN names, in a library `NAME-code` that the wheel's one
# executable links too.
function(add_einc_tool name)
  cmake_parse_arguments(ARG "" "MAIN" "LINK" ${ARGN})
  add_library(${name}-code OBJECT ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}-code PUBLIC ${ARG_LINK})
  target_include_directories(${name}-code PUBLIC ${PROJECT_SOURCE_DIR}/tools/driver)
  file(CONFIGURE OUTPUT ${name}-main.cpp CONTENT [[#include "Tools.h"
int main(int argc, char **argv) { return mlir::ein::${ARG_MAIN}(argc, argv); }
]])
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}-main.cpp)
  target_link_libraries(${name} PRIVATE ${name}-code)
endfunction()
