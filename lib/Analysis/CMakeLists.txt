add_einc_library(Analysis
  Attention.cpp
  Layouts.cpp
  SymbolicShapes.cpp
  LINK EincDialect)
