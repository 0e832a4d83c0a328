add_einc_library(Conversion
  AliasSets.cpp
  Bufferize.cpp
  BufferizeEinOps.cpp
  BufferizeViews.cpp
  Deallocate.cpp
  Decompose.cpp
  DecomposeVectorAccesses.cpp
  DropSigns.cpp
  FromTosa.cpp
  HoistAllocations.cpp
  Host/BooleanLoads.cpp
  Host/EntryPoint.cpp
  Host/HostBuilder.cpp
  Host/Interrupts.cpp
  Host/Launches.cpp
  Host/LinkHelpers.cpp
  Host/LowerRuntime.cpp
  IndexedViews.cpp
  LinalgBuilder.cpp
  LowerOp.cpp
  LowerToLinalg.cpp
  LowerVectors.cpp
  PlanWorkspace.cpp
  PrepareBufferization.cpp
  RecomputeMask.cpp
  SplitFunctions.cpp
  StreamScores.cpp
  SumBuilder.cpp
  UpdateArguments.cpp
  WriteResultsInPlace.cpp
  LINK EincTransforms)
embed_bitcode(Host/LinkHelpers.cpp EINC_HELPERS_BITCODE Conversion/Host/Helpers.c
              FLAGS -fno-strict-aliasing -fno-unroll-loops)
