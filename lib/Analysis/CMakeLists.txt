add_einc_library(Analysis
  Layouts.cpp
  SymbolicShapes.cpp
  LINK EincDialect)
