add_executable(ein-reduce ein-reduce.cpp)
target_link_libraries(ein-reduce PRIVATE EincCompiler)
target_compile_options(ein-reduce PRIVATE -fno-exceptions)
