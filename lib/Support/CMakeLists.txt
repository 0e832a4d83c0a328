add_einc_library(Support WITHOUT_LLVM
  Contraction.cpp
  ContractionPath.cpp
  ContractionTree.cpp
  ControlGroup.c
  Descriptor.cpp
  Digest.cpp
  Equation.cpp
  GroupedEquation.cpp
  KernelCatalog.cpp
  LabelOrder.cpp
  Memory.cpp
  Messages.cpp
  Pattern.cpp
  Progress.cpp
  Search/Greedy.cpp
  Search/OrderSearch.cpp
  Search/Reorder.cpp
  Search/SearchTree.cpp
  Signature.cpp
  Unreachable.cpp
  Weights.cpp)
target_include_directories(EincSupport PRIVATE ${XXHASH_INCLUDE_DIR})
