# Finds the archives of MLIR and LLVM. MLIR's own CMake package is of no use here, as its
# targets link the shared LLVM.
find_path(MLIR_DIR MLIRConfig.cmake HINTS /usr/lib/llvm-22 PATH_SUFFIXES lib/cmake/mlir REQUIRED)
get_filename_component(prefix ${MLIR_DIR}/../../.. REALPATH)
find_package(LLVM REQUIRED CONFIG HINTS ${prefix}/lib/cmake/llvm)
find_package(ZLIB REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
set(MLIR_CMAKE_DIR ${MLIR_DIR})
set(MLIR_INCLUDE_DIRS ${prefix}/include)
set(MLIR_TABLEGEN_EXE ${prefix}/bin/mlir-tblgen)

# The linker takes only the members that are used, in whatever order they need each other.
file(GLOB archives ${prefix}/lib/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
# An inline function comes from the first archive that has it. With the archives that every
# compilation runs in front, the pages of the others stay on the disk.
set(busy ${archives})
list(FILTER busy INCLUDE REGEX "/lib(\
MLIR(IR|Pass|Rewrite|Support|Transforms|TransformUtils|Analysis|Bytecode.*|TargetLLVMIR..port)|\
MLIR(Affine|Arith|Bufferization|Complex|ControlFlow|Func|Index|Linalg|LLVM|Math|MemRef|SCF|Tensor|\
Vector)(Dialect|ToLLVM)|MLIR(Arith|Bufferization|Math|MemRef|SCF|Tensor|Vector)Transforms|\
LLVM(Analysis|AsmPrinter|CodeGen|Core|InstCombine|JITLink|MC|Passes|ScalarOpts|SelectionDAG|\
Support|TransformUtils|${LLVM_NATIVE_ARCH}(CodeGen|Desc)))[.]a$")
list(PREPEND archives ${busy})
list(REMOVE_DUPLICATES archives)
set(EINC_MLIR_LIBRARIES "")
set(EINC_LLVM_LIBRARIES -Wl,--gc-sections,--start-group ${archives} -Wl,--end-group
    ${ZLIB_LIBRARIES} ${ZSTD_LIBRARY})
