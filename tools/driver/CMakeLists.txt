# The runtime looks for its compiler under the name `einc-compiler`.
add_executable(einc-driver EXCLUDE_FROM_ALL Driver.cpp NoGPUBackends.cpp)
target_link_libraries(einc-driver PRIVATE einc-code einc-compiler-code my-opt-code)
set_target_properties(einc-driver PROPERTIES OUTPUT_NAME einc-compiler
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
