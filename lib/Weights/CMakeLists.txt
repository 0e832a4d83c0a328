add_einc_library(Weights WITHOUT_LLVM
  Weights.cpp
  LINK EincPlatform)
