add_einc_library(Algebra WITHOUT_LLVM
  Contraction.cpp
  ContractionPath.cpp
  ContractionTree.cpp
  Equation.cpp
  GroupedEquation.cpp
  LabelOrder.cpp
  Pattern.cpp
  ShapeRule.cpp
  Search/Greedy.cpp
  Search/OrderSearch.cpp
  Search/Reorder.cpp
  Search/SearchTree.cpp
  LINK EincSupport)
