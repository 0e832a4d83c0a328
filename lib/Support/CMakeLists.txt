add_einc_library(Support PLAIN
  ContractionPath.cpp
  Equation.cpp
  Extent.cpp
  ExtentFacts.cpp
  LabelOrder.cpp
  PathSearch.cpp
  Polynomial.cpp
  Strides.cpp
  LINK LLVM ICU::uc)
