add_einc_library(Symbolic PLAIN
  Extent.cpp
  ExtentFacts.cpp
  Polynomial.cpp
  Strides.cpp
LINK EincAlgebra ${EINC_LLVM_LIBRARIES})
# Unlike the later layers, this one has hot loops of its own.
target_compile_options(EincSymbolic PRIVATE $<$<CONFIG:Release>:-O2>)
