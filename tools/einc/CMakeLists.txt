add_einc_tool(einc
  Bench.cpp
  Inputs.cpp
  OutputFiles.cpp
  Run.cpp
  einc.cpp
  LINK EincCompiler)
target_compile_definitions(einc PRIVATE EINC_VERSION="${PROJECT_VERSION}")
