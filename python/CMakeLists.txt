find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT SKBUILD AND (NOT Python_FOUND OR NOT nanobind_DIR))
  message(STATUS "Leaving out the Python package, which needs nanobind")
  return()
endif()
# Built by GCC, the module miscompiles against an MLIR that Clang built.
if(MLIR_DIR MATCHES "^/usr/lib/llvm-" AND NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  if(SKBUILD)
    message(FATAL_ERROR "With Debian's MLIR, the Python package needs clang-22 and lld-22.")
  endif()
  message(STATUS "Leaving out the Python package, which needs Clang with Debian's MLIR")
  return()
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN einc Native.cpp)
target_link_libraries(_native PRIVATE EincCompiler)
# Other modules in the process may bring their own protobuf or LLVM.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/einc)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

# With the build folder's `python` on PYTHONPATH, `import einc` works.
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/einc einc/*.py)
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/einc/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION einc COMPONENT Python)
  install(TARGETS einc my-opt RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT Python)
endif()
