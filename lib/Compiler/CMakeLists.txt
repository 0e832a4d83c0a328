add_einc_library(Compiler
  Array.cpp
  Dialects.cpp
  Executable.cpp
  Npy.cpp
  ObjectFile.cpp
  Pipeline.cpp
  Program.cpp
  Session.cpp
  Signature.cpp
  ThreadPool.cpp
  LINK EincCodegen Threads::Threads)
