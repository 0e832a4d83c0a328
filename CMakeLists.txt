cmake_minimum_required(VERSION 3.20)
include(cmake/Toolchain.cmake)
project(Einc VERSION 0.3.0 LANGUAGES C CXX)

option(EINC_BUILD_TESTS "Build the tests" ON)
option(EINC_LINK_STATIC "Link MLIR's and LLVM's archives, and leave out the plugin and the tests" OFF)
option(EINC_PRECOMPILE_HEADERS "Precompile MLIR's headers" ON)
option(EINC_SANITIZE "Build with ASan and UBSan, and build the fuzzers" OFF)

include(cmake/Dependencies.cmake)
include(cmake/AddEinc.cmake)

add_subdirectory(include)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(python)
if(EINC_BUILD_TESTS AND NOT EINC_LINK_STATIC)
  add_subdirectory(fuzz)
  add_subdirectory(unittests)
  add_subdirectory(test)
endif()

include(cmake/Install.cmake)
