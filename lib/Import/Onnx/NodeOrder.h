//===- NodeOrder.h - The order in which nodes can run -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_LIB_IMPORT_ONNX_NODEORDER_H
#define EINC_LIB_IMPORT_ONNX_NODEORDER_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace onnx {
class GraphProto;
} // namespace onnx

namespace mlir::ein::importer {

/// Lists the positions of a graph's nodes so that each comes after those whose
/// outputs it reads, also from its subgraphs. A graph that is in such an order
/// keeps it. `isGiven` tells the names that have a value before any node runs.
/// A cycle is an error.
llvm::Expected<SmallVector<int>>
orderNodes(const onnx::GraphProto &graph,
           function_ref<bool(StringRef)> isGiven);

} // namespace mlir::ein::importer

#endif // EINC_LIB_IMPORT_ONNX_NODEORDER_H
