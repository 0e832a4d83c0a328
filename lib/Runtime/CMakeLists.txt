# Each set of prebuilt kernels, with LLVM's name for the least CPU that runs it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(kernel_sets avx512=x86-64-v4 avx2=x86-64-v3 baseline=x86-64)
else()
  set(kernel_sets baseline=cortex-a53)
endif()
foreach(kernel_set ${kernel_sets})
  string(REPLACE "=" ";" kernel_set ${kernel_set})
  list(POP_FRONT kernel_set name cpu)
  add_custom_command(OUTPUT ${name}.o
    COMMAND einc-prebuild ${cpu} einc_kernels_${name} ${name}.o DEPENDS einc-prebuild)
  list(APPEND kernels ${name}.o)
endforeach()

add_einc_library(Runtime WITHOUT_LLVM
  Requests/Deadline.cpp
  Requests/Jobs.cpp
  Requests/Process.cpp
  Einsums/Contractor.cpp
  Einsums/Describe.cpp
  Einsums/Einsum.cpp
  Einsums/Sequence.cpp
  Einsums/SequenceRunner.cpp
  Einsums/Strands.cpp
  Einsums/Symmetry.cpp
  Programs/DeferredKernels.cpp
  Programs/Executable.cpp
  Programs/Function.cpp
  Programs/PackedWeights.cpp
  Programs/Preparer.cpp
  Pool/Borrow.c
  Pool/DefaultThreads.c
  Pool/Launch.c
  Pool/Scaling.cpp
  Pool/Workers.c
  Prebuilt/BlockCost.cpp
  Prebuilt/Blocks.cpp
  Prebuilt/BlockSearch.cpp
  Prebuilt/BoxCopy.cpp
  Prebuilt/Kernels.cpp
  Prebuilt/LogBlock.cpp
  Prebuilt/Step.cpp
  Prebuilt/StepExplanation.cpp
  Prebuilt/StepPartition.cpp
  Prebuilt/StepProblem.cpp
  Prebuilt/StepRunner.cpp
  Settings.cpp
  Requests/SharedCode.cpp
  Requests/Specializer.cpp
  Workspace.cpp
  ${kernels}
  LINK EincCatalog EincProtocol Threads::Threads m)
target_include_directories(EincRuntime PRIVATE .)
target_compile_definitions(EincRuntime PRIVATE EINC_PASSES_FLOAT_ERRORS)
# Its threads may outlive a `dlclose`, so a library that holds it stays loaded.
target_link_options(EincRuntime INTERFACE LINKER:-z,nodelete)
