add_einc_library(Jit
  Load.cpp
  LINK EincCompiler EincRuntime)
