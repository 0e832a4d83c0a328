//===- Preparations.cpp - Leave preparations to the loader ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Preparations.h"
#include "Dialect/Ein/EinOps.h"
#include "Transforms/Preparation.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;

static int64_t countTensorBytes(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return tensor.getNumElements() * getElementBytes(tensor.getElementType());
}

/// Describes the tensor that a function computes, but for its name and its
/// arguments.
static PreparedTensor describeProgram(func::FuncOp function) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  func::FuncOp entry = function.clone();
  entry.setName("main");
  entry.setPublic();
  module->push_back(entry);
  PreparedTensor tensor{{}, countTensorBytes(entry.getResultTypes().front())};
  std::string text;
  llvm::raw_string_ostream textStream(text), bytecode(tensor.program);
  module->print(textStream, OpPrintingFlags().printGenericOpForm());
  tensor.programDigest = digest(text);
  std::ignore = writeBytecodeToFile(*module, bytecode);
  return tensor;
}

static FailureOr<Weight> describeArgument(Value value,
                                          const llvm::StringSet<> &stored) {
  int64_t bytes = countTensorBytes(value.getType());
  Weight weight{{}, {}, Packing::getWhole(bytes)};
  ElementsAttr elements;
  matchPattern(value, m_Constant(&elements));
  if (auto dense = dyn_cast_or_null<DenseElementsAttr>(elements)) {
    // Folding may have found that all elements are equal.
    while (llvm::size(weight.bytes) < bytes)
      llvm::append_range(weight.bytes, dense.getRawData());
    return weight;
  }
  auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(elements);
  if (!resource)
    return emitError(value.getLoc(), "only constants can be prepared");
  StringRef key = resource.getRawHandle().getKey();
  ArrayRef<char> data = resource.getData();
  if (data.empty() && stored.contains(key))
    weight.tensor = key;
  else if (llvm::size(data) == bytes)
    weight.bytes.assign(data.begin(), data.end());
  else
    return emitError(value.getLoc(), "the resource '")
           << key << "' has " << data.size() << " bytes, but its type needs "
           << bytes;
  return weight;
}

FailureOr<std::vector<PreparedTensor>>
ein::takePreparations(ModuleOp module, llvm::StringSet<> stored) {
  DenseMap<StringAttr, PreparedTensor> programs;
  for (auto function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (function.isPrivate() && function->hasAttr(kPrepareAttrName)) {
      programs[function.getSymNameAttr()] = describeProgram(function);
      function.erase();
    }
  std::vector<PreparedTensor> prepared;
  if (programs.empty())
    return prepared;

  auto &resources =
      DenseResourceElementsHandle::getManagerInterface(module.getContext());
  WalkResult walked = module.walk([&](func::CallOp call) {
    auto program = programs.find(call.getCalleeAttr().getAttr());
    if (program == programs.end())
      return WalkResult::advance();
    PreparedTensor &tensor = prepared.emplace_back(program->second);
    for (Value operand : call.getOperands()) {
      FailureOr<Weight> argument = describeArgument(operand, stored);
      if (failed(argument))
        return WalkResult::interrupt();
      tensor.arguments.push_back(std::move(*argument));
    }
    DenseResourceElementsHandle handle = resources.insert("prepared");
    tensor.name = handle.getKey();
    stored.insert(tensor.name);
    OpBuilder builder(call);
    auto constant = arith::ConstantOp::create(
        builder, call.getLoc(),
        DenseResourceElementsAttr::get(cast<ShapedType>(call.getType(0)),
                                       handle));
    askToPrepare(constant);
    call.replaceAllUsesWith(constant);
    SetVector<Operation *> sources;
    for (Value operand : call.getOperands())
      sources.insert(operand.getDefiningOp());
    call.erase();
    for (Operation *source : sources)
      if (source->use_empty())
        source->erase();
    return WalkResult::advance();
  });
  if (walked.wasInterrupted())
    return failure();
  return prepared;
}
