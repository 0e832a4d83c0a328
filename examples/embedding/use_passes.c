/* Optimizes and lowers a program through MLIR's C API, and prints it. */

#include <einc/dialect.h>
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>

#include <stdio.h>

static const char source[] =
    "func.func @gram(%a: tensor<8x4xf32>) -> tensor<4x4xf32> {\n"
    "  %t = ein.transpose %a axes [1, 0]\n"
    "      : (tensor<8x4xf32>) -> tensor<4x8xf32>\n"
    "  %y = ein.einsum \"ik,kj->ij\" %t, %a\n"
    "      : (tensor<4x8xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>\n"
    "  return %y : tensor<4x4xf32>\n"
    "}";

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__ein__(), registry);
  mlirRegisterEinPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);

  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(source));
  if (mlirModuleIsNull(module))
    return 1;
  MlirPassManager manager = mlirPassManagerCreate(context);
  MlirStringRef pipeline = mlirStringRefCreateFromCString(
      "builtin.module(ein-optimize,convert-ein-to-linalg)");
  MlirOperation root = mlirModuleGetOperation(module);
  if (mlirLogicalResultIsFailure(
          mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(manager),
                                pipeline, print, stderr)) ||
      mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(manager, root)))
    return 1;
  mlirOperationPrint(root, print, stdout);

  mlirPassManagerDestroy(manager);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return 0;
}
