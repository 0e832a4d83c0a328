add_subdirectory(compiler)
add_subdirectory(einc)
add_subdirectory(lsp-server)
add_subdirectory(opt-driver)
add_subdirectory(reduce)
add_subdirectory(driver)
install(TARGETS ein-lsp-server ein-reduce einc my-opt COMPONENT Tools)
# A plugin shares its host's copy of MLIR.
if(NOT EINC_LINK_STATIC)
  add_subdirectory(plugin)
endif()

# Stock mlir-runner, also under the name that it had before LLVM 20.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(name mlir-runner mlir-cpu-runner)
  file(CREATE_LINK ${LLVM_TOOLS_BINARY_DIR}/mlir-runner
       ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
endforeach()
