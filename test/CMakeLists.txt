find_package(Python3 REQUIRED)
find_program(EINC_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check-ein-deps)
add_dependencies(check-ein-deps EincC EincPlugin EincTests ein-lsp-server ein-reduce
                 einc einc-compiler my-opt)
add_subdirectory(Variants)
add_custom_target(check-ein
  COMMAND ${EINC_LIT} -sv --xunit-xml-output ${PROJECT_BINARY_DIR}/lit.xml
          ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_BINARY_DIR}/unittests
  USES_TERMINAL)
add_dependencies(check-ein check-ein-deps)

# Rewrites the pages that Tools/generated-docs.test keeps current.
add_custom_target(ein-docs
  COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/docs/generate.py
          ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen "${MLIR_INCLUDE_DIRS}" ${PROJECT_SOURCE_DIR}/docs
  VERBATIM)
