//===- Import.cpp - From ONNX graphs to functions -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/EinRT/EinRTOps.h"
#include "Import/Onnx.h"
#include "Onnx/GraphImporter.h"
#include "Onnx/TensorReader.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

OwningOpRef<ModuleOp> ein::importOnnx(StringRef bytes, StringRef path,
                                      MLIRContext &context,
                                      std::vector<StoredTensor> *stored) {
  Location loc = FileLineColLoc::get(&context, path, 0, 0);
  onnx::ModelProto model;
  TensorReader reader(bytes, path, &context, stored);
  if (failed(reader.parse(model))) {
    emitError(loc, "the file is no ONNX model, or it is damaged");
    return nullptr;
  }
  Operators operators(model);
  if (failed(operators.check(loc)))
    return nullptr;

  context
      .loadDialect<EinDialect, einrt::EinRTDialect, arith::ArithDialect,
                   func::FuncDialect, linalg::LinalgDialect, math::MathDialect,
                   scf::SCFDialect, tensor::TensorDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto function =
      func::FuncOp::create(loc, "main", FunctionType::get(&context, {}, {}));
  module->push_back(function);
  if (failed(GraphImporter(function, reader, operators,
                           findOpset(model.opset_import(), 0))
                 .import(model.graph())))
    return nullptr;
  return module;
}
