add_einc_library(Protocol WITHOUT_LLVM
  Messages.cpp
  Signature.cpp
  LINK EincAlgebra EincWeights)
