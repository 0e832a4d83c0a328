# The headers, and the package that `find_package(Einc)` reads.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/einc TYPE INCLUDE COMPONENT Development)
# The C++ headers have names as plain as `Support/`, so they get their own root.
install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/einc-mlir COMPONENT Development
  FILES_MATCHING PATTERN *.h PATTERN *.def PATTERN *.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Einc)
install(EXPORT EincTargets NAMESPACE Einc:: DESTINATION ${package_dir} COMPONENT Development)
configure_package_config_file(cmake/EincConfig.cmake.in EincConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(EincConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/EincConfig.cmake ${PROJECT_BINARY_DIR}/EincConfigVersion.cmake
  DESTINATION ${package_dir} COMPONENT Development)
