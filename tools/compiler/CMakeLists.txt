add_executable(einc-prebuild einc-prebuild.cpp)
target_link_libraries(einc-prebuild PRIVATE EincCompiler)

# The runtime finds its compiler beside the library that holds it.
add_einc_tool(einc-compiler einc-compiler.cpp MAIN compilerMain LINK EincCompiler)
set_target_properties(einc-prebuild einc-compiler PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS einc-compiler RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT Development)
