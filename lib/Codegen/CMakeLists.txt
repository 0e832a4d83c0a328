add_einc_library(
    Codegen ExpandMath.cpp LowerToLLVM.cpp Target.cpp LINK EincConversion)
