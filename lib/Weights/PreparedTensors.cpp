//===- PreparedTensors.cpp - Tensors computed from weights ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Weights/PreparedTensors.h"
#include "Platform/Memory.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// What still needs a prepared tensor, and its bytes until then.
struct TensorDemand {
  std::vector<const Weight *> weights;
  size_t numReaders = 0;
  Memory memory;

  bool isNeeded() const { return numReaders > 0 || !weights.empty(); }
};
using Demands = std::map<std::string, TensorDemand>;
} // namespace

static Result<Memory> compute(const PreparedTensor &tensor, Demands &demands,
                              const TensorFiles *files, RunPreparation run) {
  std::vector<Memory> owned;
  std::vector<const char *> arguments;
  for (const Weight &argument : tensor.arguments) {
    if (auto earlier = demands.find(argument.tensor);
        earlier != demands.end()) {
      arguments.push_back(earlier->second.memory.data());
      if (--earlier->second.numReaders == 0)
        owned.push_back(std::move(earlier->second.memory));
      continue;
    }
    Result<Memory> memory = Memory::allocate(argument.packing.getBytes());
    if (!memory)
      return memory;
    if (argument.tensor.empty())
      llvm::copy(argument.bytes, memory->data());
    else if (MaybeError error =
                 files->read(argument.tensor, argument.packing, memory->data()))
      return *error;
    arguments.push_back(memory->data());
    owned.push_back(std::move(*memory));
  }
  Result<Memory> result = Memory::allocate(tensor.bytes);
  if (result)
    if (MaybeError error = run(tensor, arguments, result->data()))
      return *error;
  return result;
}

MaybeError ein::prepareWeights(
    ArrayRef<const Weight *> weights, ArrayRef<PreparedTensor> prepared,
    const TensorFiles *files, RunPreparation run,
    llvm::function_ref<MaybeError(const Weight &, const char *)> visit) {
  Demands demands;
  for (const PreparedTensor &tensor : prepared)
    demands.try_emplace(tensor.name);
  for (const Weight *weight : weights)
    demands.at(weight->tensor).weights.push_back(weight);
  for (const PreparedTensor &tensor : llvm::reverse(prepared))
    if (demands[tensor.name].isNeeded())
      for (const Weight &argument : tensor.arguments)
        if (auto read = demands.find(argument.tensor); read != demands.end())
          ++read->second.numReaders;

  for (const PreparedTensor &tensor : prepared) {
    TensorDemand &demand = demands[tensor.name];
    if (!demand.isNeeded())
      continue;
    Result<Memory> memory = compute(tensor, demands, files, run);
    if (!memory)
      return memory.getError();
    for (const Weight *weight : demand.weights)
      if (MaybeError error = visit(*weight, memory->data()))
        return error;
    if (demand.numReaders > 0)
      demand.memory = std::move(*memory);
  }
  return std::nullopt;
}
