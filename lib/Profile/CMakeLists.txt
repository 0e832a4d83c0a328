add_einc_library(Profile
  Stopwatches.cpp
  Tune.cpp
  LINK EincJit)
