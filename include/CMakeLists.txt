include_directories(${MLIR_INCLUDE_DIRS})

# Generates `<stem><suffix>.inc` from `<stem>.td` for each `suffix=action`.
macro(einc_tablegen stem)
  set(LLVM_TARGET_DEFINITIONS ${stem}.td)
  get_filename_component(folder ${stem} DIRECTORY)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  foreach(output ${ARGN})
    string(REPLACE "=" ";" output ${output})
    list(POP_FRONT output suffix)
    mlir_tablegen(${stem}${suffix}.inc ${output})
  endforeach()
endmacro()

einc_tablegen(Dialect/Ein/EinInterfaces
  .h=-gen-op-interface-decls .cpp=-gen-op-interface-defs)
foreach(dialect Ein EinRT)
  einc_tablegen(Dialect/${dialect}/${dialect}Ops
    .h=-gen-op-decls .cpp=-gen-op-defs
    Dialect.h=-gen-dialect-decls Dialect.cpp=-gen-dialect-defs)
endforeach()
einc_tablegen(Dialect/EinRT/EinRTOps
  Attrs.h=-gen-attrdef-decls Attrs.cpp=-gen-attrdef-defs)
foreach(layer Transforms Conversion Codegen)
  einc_tablegen(${layer}/Passes .h=-gen-pass-decls=-name=Ein${layer})
endforeach()
add_public_tablegen_target(EincIncGen)
