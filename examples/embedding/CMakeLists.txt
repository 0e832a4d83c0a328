# A project that uses an installed Einc:
#
#   cmake --install build --prefix PREFIX
#   cmake -S examples/embedding -B embedding -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build embedding
cmake_minimum_required(VERSION 3.20)
project(Embedding LANGUAGES C CXX)
find_package(Einc 0.1 REQUIRED)

add_executable(use-dialect UseDialect.cpp)
target_link_libraries(use-dialect PRIVATE Einc::Transforms)

add_executable(use-passes UsePasses.cpp)
target_link_libraries(use-passes PRIVATE Einc::Conversion)

# The shared MLIR lacks the C API. Its archives are named as files, since their targets would link
# a second copy of MLIR.
add_executable(use-passes-from-c use_passes.c)
target_link_libraries(use-passes-from-c PRIVATE
  $<TARGET_FILE:MLIRCAPIRegisterEverything> $<TARGET_FILE:MLIRCAPIIR> Einc::Compiler)

add_executable(use-compiler use_compiler.c)
target_link_libraries(use-compiler PRIVATE Einc::C)
