add_einc_library(Support WITHOUT_LLVM
  Element.cpp
  Semiring.cpp
  Unreachable.cpp)
