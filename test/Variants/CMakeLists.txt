# Builds the runtime again, with other flags, into one executable around a C program.
function(add_runtime_variant name main)
  cmake_parse_arguments(ARG "" "" "FLAGS;KERNELS" ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${main} ${ARG_KERNELS})
  foreach(layer EincSupport EincPlatform EincMachine EincAlgebra EincCatalog
          EincWeights EincProtocol EincRuntime EincC)
    get_target_property(folder ${layer} SOURCE_DIR)
    get_target_property(sources ${layer} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.c(pp)?$")
    list(TRANSFORM sources PREPEND ${folder}/)
    target_sources(${name} PRIVATE ${sources})
  endforeach()
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:EincRuntime,COMPILE_DEFINITIONS>)
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:EincRuntime,INCLUDE_DIRECTORIES>
    $<TARGET_PROPERTY:EincMachine,INCLUDE_DIRECTORIES> ${XXHASH_INCLUDE_DIR})
  target_compile_options(${name} PRIVATE ${ARG_FLAGS})
  target_link_options(${name} PRIVATE ${ARG_FLAGS})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  add_dependencies(check-ein-deps ${name})
endfunction()

if(EINC_SANITIZE)
  get_target_property(kernels EincRuntime SOURCES)
  list(FILTER kernels INCLUDE REGEX "\\.o$")
  get_target_property(folder EincRuntime BINARY_DIR)
  list(TRANSFORM kernels PREPEND ${folder}/)
  set_source_files_properties(${kernels} PROPERTIES GENERATED ON)
  add_runtime_variant(race-threads race_threads.c KERNELS ${kernels}
    FLAGS -fno-sanitize=all -fsanitize=thread)
  add_dependencies(race-threads EincRuntime)
elseif(CMAKE_CXX_COMPILER MATCHES "clang\\+\\+-22$" AND EXISTS /usr/aarch64-linux-gnu/include/c++)
  add_custom_command(OUTPUT aarch64.o
    COMMAND einc-prebuild cortex-a53 einc_kernels_baseline aarch64.o DEPENDS einc-prebuild)
  add_runtime_variant(einsums-aarch64 serve_einsums.c KERNELS aarch64.o
    FLAGS --target=aarch64-linux-gnu)
endif()
