add_einc_tool(my-opt my-opt.cpp MAIN optMain LINK EincCompiler)
