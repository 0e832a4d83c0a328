add_einc_library(Machine WITHOUT_LLVM
  Division.cpp
  Families/Zen3.cpp
  Machine.cpp
  Settings.cpp
  Update.cpp
  LINK EincPlatform)
target_include_directories(EincMachine PRIVATE .)
