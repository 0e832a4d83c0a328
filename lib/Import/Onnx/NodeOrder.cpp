//===- NodeOrder.cpp - The order in which nodes can run -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/NodeOrder.h"
#include "Onnx/Operators.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

/// The names that a node, or a graph in it, reads from the graph around it.
static SmallVector<StringRef> listReadNames(const onnx::NodeProto &node) {
  SmallVector<StringRef> names(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    const onnx::GraphProto &graph = attribute.g();
    llvm::StringSet<> own;
    SmallVector<StringRef> read;
    for (const onnx::ValueInfoProto &input : graph.input())
      own.insert(input.name());
    for (const onnx::TensorProto &tensor : graph.initializer())
      own.insert(tensor.name());
    for (const onnx::SparseTensorProto &tensor : graph.sparse_initializer())
      own.insert(tensor.values().name());
    for (const onnx::NodeProto &inner : graph.node()) {
      own.insert_range(inner.output());
      read.append(listReadNames(inner));
    }
    for (const onnx::ValueInfoProto &output : graph.output())
      read.push_back(output.name());
    llvm::copy_if(read, std::back_inserter(names),
                  [&](StringRef name) { return !own.contains(name); });
  }
  return names;
}

llvm::Expected<SmallVector<int>>
importer::orderNodes(const onnx::GraphProto &graph,
                     function_ref<bool(StringRef)> isGiven) {
  llvm::StringMap<int> producers;
  for (int index : llvm::seq(graph.node_size()))
    for (const std::string &name : graph.node(index).output())
      if (!name.empty() && !isGiven(name))
        producers.try_emplace(name, index);

  // The search is depth first. It has a stack of its own, since a chain of
  // nodes may be very long.
  enum class Mark : uint8_t { Unseen, Open, Placed };
  std::vector<Mark> marks(graph.node_size(), Mark::Unseen);
  std::vector<std::pair<int, SmallVector<StringRef>>> stack;
  auto open = [&](int index) {
    marks[index] = Mark::Open;
    stack.emplace_back(index, listReadNames(graph.node(index)));
  };
  SmallVector<int> order;
  for (int root : llvm::seq(graph.node_size())) {
    if (marks[root] == Mark::Unseen)
      open(root);
    while (!stack.empty()) {
      auto &[index, unvisited] = stack.back();
      if (unvisited.empty()) {
        marks[index] = Mark::Placed;
        order.push_back(index);
        stack.pop_back();
        continue;
      }
      auto found = producers.find(unvisited.pop_back_val());
      if (found == producers.end() || marks[found->second] == Mark::Placed)
        continue;
      if (marks[found->second] == Mark::Open)
        return llvm::createStringError(
            "the graph has a cycle: '" + found->first() +
            "' depends on itself through node " + getName(graph.node(index)));
      open(found->second);
    }
  }
  return order;
}
