find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT SKBUILD AND (NOT Python_FOUND OR NOT nanobind_DIR))
  message(STATUS "Leaving out the Python package, which needs nanobind and NumPy")
  return()
endif()
find_package(nanobind CONFIG REQUIRED)

# The stable ABI applies where pip asks for it, from Python 3.12 on.
nanobind_add_module(_native STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN einc
  native/Allocate.cpp native/Einsum.cpp native/Function.cpp native/Module.cpp
  native/Operations.cpp native/Pattern.cpp native/Plan.cpp native/Strided.cpp)
use_einc_runtime(_native)
target_link_libraries(_native PRIVATE Python::NumPy)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/einc)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

# With the build folder's `python` on PYTHONPATH, `import einc` works.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/einc einc/*.py)
foreach(source ${sources})
  get_filename_component(folder ${package}/${source} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/einc/${source} ${package}/${source} SYMBOLIC)
endforeach()

file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/einc-compiler ${package}/einc-compiler SYMBOLIC)

# PyTorch finds its backends in the metadata of packages, which pyproject.toml gives a wheel.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/einc_build-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/METADATA
  "Metadata-Version: 2.1\nName: einc-build\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt
  "[torch_dynamo_backends]\neinc = einc._aten.backend:compile_graph\n")

if(SKBUILD)
  install(TARGETS _native einc-driver DESTINATION einc COMPONENT Python)
  install(FILES _einc_tools.py DESTINATION . COMPONENT Python)
endif()
