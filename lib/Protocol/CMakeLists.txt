add_einc_library(Protocol WITHOUT_LLVM
  KernelCache.cpp
  Messages.cpp
  Signature.cpp
  LINK EincAlgebra EincWeights)
