find_package(GTest REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(EincTests EXCLUDE_FROM_ALL ${sources})
set_target_properties(EincTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(EincTests PRIVATE EincC EincCompiler EincRuntime GTest::gmock_main)
target_include_directories(EincTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
configure_file(lit.cfg.py.in lit.cfg.py @ONLY)
