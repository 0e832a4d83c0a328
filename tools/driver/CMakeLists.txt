# The runtime looks for its compiler under the name `einc-compiler`.
add_executable(einc-driver EXCLUDE_FROM_ALL Driver.cpp OmittedBackends.cpp)
target_link_libraries(einc-driver PRIVATE einc-code einc-compiler-code my-opt-code)
set_target_properties(einc-driver PROPERTIES OUTPUT_NAME einc-compiler
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Each start would read and write 9 MiB to relocate a position-independent executable.
target_link_options(einc-driver PRIVATE -no-pie)
# Of the usual linkers, gold and mold cannot add to their own script.
include(CheckLinkerFlag)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/Startup.ld)
check_linker_flag(CXX LINKER:-T,${script} EINC_LINKER_TAKES_SCRIPT)
if(EINC_LINKER_TAKES_SCRIPT)
  target_link_options(einc-driver PRIVATE LINKER:-T,${script})
  set_property(TARGET einc-driver PROPERTY LINK_DEPENDS ${script})
endif()
