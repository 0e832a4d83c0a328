add_einc_library(Conversion
  AliasSets.cpp
  Bufferize.cpp
  BufferizeViews.cpp
  Deallocate.cpp
  Decompose.cpp
  EntryPoint.cpp
  FromTosa.cpp
  LinalgBuilder.cpp
  LowerRuntime.cpp
  LowerToLinalg.cpp
  PlanWorkspace.cpp
  RecomputeMask.cpp
  Runtime.cpp
  SplitFunctions.cpp
  StreamScores.cpp
  WriteResultsInPlace.cpp
  LINK EincTransforms)
