# Prefers the clang and lld that match MLIR, unless a compiler was chosen. Under
# pip, CXX is no choice: scikit-build-core sets it to Python's own compiler.
if(NOT DEFINED CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
  find_program(EINC_CLANG clang-22)
  find_program(EINC_CLANGXX clang++-22)
  find_program(EINC_LLD NAMES ld.lld-22 ld.lld NAMES_PER_DIR)
  if(EINC_CLANG AND EINC_CLANGXX AND EINC_LLD)
    set(CMAKE_C_COMPILER ${EINC_CLANG})
    set(CMAKE_CXX_COMPILER ${EINC_CLANGXX})
    foreach(kind EXE SHARED MODULE)
      set(CMAKE_${kind}_LINKER_FLAGS_INIT --ld-path=${EINC_LLD})
    endforeach()
  endif()
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build")
# The compiler's time goes to MLIR and LLVM, so more only slows the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "Flags of a release build")
