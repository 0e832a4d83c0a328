add_einc_library(Dialect
  Ein/BroadcastOp.cpp
  Ein/EinDialect.cpp
  Ein/EinsumOp.cpp
  Ein/ExtentBuilder.cpp
  Ein/FoldEinsums.cpp
  Ein/FoldShapes.cpp
  Ein/FoldViews.cpp
  Ein/GenericRules.cpp
  Ein/OpSupport.cpp
  Ein/ReshapeOp.cpp
  Ein/ShapeContext.cpp
  Ein/SqueezeOps.cpp
  Ein/TensorRules.cpp
  Ein/TransposeOp.cpp
  EinRT/EinRTOps.cpp
  LINK EincSupport MLIR)
