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

# Unlike the other layers, this one has hot loops of its own.
target_compile_options(EincSupport PRIVATE $<$<CONFIG:Release>:-O2>)
