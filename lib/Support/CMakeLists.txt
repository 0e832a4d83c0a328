add_einc_library(Support WITHOUT_LLVM
  Contraction.cpp
  ContractionPath.cpp
  Equation.cpp
  KernelCatalog.cpp
  LabelOrder.cpp
  Memory.cpp
  Messages.cpp
  PathSearch.cpp
  Signature.cpp)
