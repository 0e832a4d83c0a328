add_einc_library(Conversion
  AliasSets.cpp
  Bufferize.cpp
  BufferizeViews.cpp
  Deallocate.cpp
  Decompose.cpp
  FromTosa.cpp
  Host/BooleanLoads.cpp
  Host/EntryPoint.cpp
  Host/HostBuilder.cpp
  Host/Launches.cpp
  Host/LinkHelpers.cpp
  Host/LowerRuntime.cpp
  LinalgBuilder.cpp
  LowerToLinalg.cpp
  PlanWorkspace.cpp
  PrepareBufferization.cpp
  RecomputeMask.cpp
  SplitFunctions.cpp
  StreamScores.cpp
  WriteResultsInPlace.cpp
  LINK EincTransforms)
embed_bitcode(Host/LinkHelpers.cpp EINC_HELPERS_BITCODE Conversion/Host/Helpers.c
              FLAGS -fno-strict-aliasing -fno-unroll-loops)
