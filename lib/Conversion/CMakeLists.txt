add_einc_library(Conversion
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
  Runtime.cpp
  WriteResultsInPlace.cpp
  LINK EincTransforms)
