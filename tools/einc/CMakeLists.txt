add_einc_tool(einc
  Bench.cpp
  Compile.cpp
  Explain.cpp
  Import.cpp
  Inputs.cpp
  Npy.cpp
  OutputFiles.cpp
  Run.cpp
  einc.cpp
  MAIN eincMain
  LINK EincProfile)
