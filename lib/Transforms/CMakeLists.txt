add_einc_library(Transforms
  ExpandNamedEinsums.cpp
  Failures.cpp
  FoldShapes.cpp
  InferShapes.cpp
  InsertChecks.cpp
  MergeEinsums.cpp
  OrderContractions.cpp
  Pipelines.cpp
  PlaceCopies.cpp
  PrintShapes.cpp
  RaiseOps.cpp
  Relayout.cpp
  ReportCopies.cpp
  ShieldIntegerOps.cpp
  StepBuilder.cpp
  Utils.cpp
  LINK EincAnalysis)
