add_einc_tool(my-opt my-opt.cpp LINK EincCompiler)
