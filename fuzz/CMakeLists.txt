# Every build compiles the fuzzers, so that they are linted and cannot rot. With
# EINC_SANITIZE they are linked too, and run like this:
#
#   mkdir found && build-sanitize/bin/fuzz-npy found fuzz/corpus/npy -max_total_time=600
function(add_einc_fuzzer name source)
  if(EINC_SANITIZE)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_einc_fuzzer(fuzz-equation EquationFuzzer.cpp EincAlgebra LLVM)
add_einc_fuzzer(fuzz-npy NpyFuzzer.cpp EincCompiler)
target_sources(fuzz-npy PRIVATE ../tools/einc/Npy.cpp)
target_include_directories(fuzz-npy PRIVATE ../tools/einc)
add_einc_fuzzer(fuzz-onnx ImportFuzzer.cpp EincOnnx)
target_sources(fuzz-onnx PRIVATE OnnxMutator.cpp)
target_compile_definitions(fuzz-onnx PRIVATE EINC_IMPORTER=importOnnx ONNX_NAMESPACE=onnx ONNX_ML=1)
add_einc_fuzzer(fuzz-operations ImportFuzzer.cpp EincOnnx)
target_sources(fuzz-operations PRIVATE OperationsMutator.cpp)
target_compile_definitions(fuzz-operations PRIVATE EINC_IMPORTER=importOperations)
add_einc_fuzzer(fuzz-pattern PatternFuzzer.cpp EincAlgebra LLVM)
