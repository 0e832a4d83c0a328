add_einc_library(Catalog WITHOUT_LLVM
  KernelCatalog.cpp
  LINK EincAlgebra EincMachine)
