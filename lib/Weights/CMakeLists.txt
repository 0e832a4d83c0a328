add_einc_library(Weights WITHOUT_LLVM
  PreparedTensors.cpp
  Weights.cpp
  LINK EincPlatform)
