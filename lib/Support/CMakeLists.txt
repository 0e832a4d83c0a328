add_einc_library(Support WITHOUT_LLVM
  Element.cpp
  Unreachable.cpp)
