add_library(EincPlugin MODULE Plugin.cpp)
set_target_properties(EincPlugin PROPERTIES PREFIX "")
target_link_libraries(EincPlugin PRIVATE EincCompiler)
install(TARGETS EincPlugin LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT Development)
