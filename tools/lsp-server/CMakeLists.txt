add_einc_tool(ein-lsp-server ein-lsp-server.cpp MAIN languageServerMain LINK EincCompiler)
