//===- Explanation.cpp - What the compiler decided ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Explanation.h"
#include "Analysis/SymbolicShapes.h"
#include "Codegen/Remarks.h"
#include "Compiler/Session.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "Transforms/Preparation.h"
#include "Transforms/Revision.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/GraphWriter.h"

using namespace mlir;
using namespace mlir::ein;

static double getBytes(ShapeContext &shapes, Value value) {
  if (!isa<ShapedType>(value.getType()))
    return 0;
  auto bytes =
      static_cast<double>(getElementBytes(getElementTypeOrSelf(value)));
  for (Extent extent : shapes.getShape(value).value_or(Shape()))
    bytes *= static_cast<double>(extent.estimate());
  return bytes;
}

static double countFlops(ShapeContext &shapes, Operation *op) {
  DenseMap<int64_t, Extent> loops;
  double flops = 0;
  if (auto einsum = dyn_cast<EinsumOp>(op)) {
    Equation equation = einsum.expandEquation();
    loops.insert_range(
        EinsumOp::getLabelExtents(shapes, equation, einsum.getInputs()));
    flops =
        (equation.inputs.size() > 1) + (loops.size() > equation.output.size());
  } else if (auto sum = dyn_cast<linalg::LinalgOp>(op);
             sum && sum.getNumReductionLoops() > 0) {
    for (OpOperand &operand : op->getOpOperands())
      for (auto [index, extent] :
           llvm::zip(sum.getMatchingIndexingMap(&operand).getResults(),
                     shapes.getShape(operand.get()).value_or(Shape())))
        if (auto loop = dyn_cast<AffineDimExpr>(index))
          loops[loop.getPosition()] = extent;
    flops = static_cast<double>(sum.getBlock()->getOperations().size() - 1);
  }
  for (Extent extent : llvm::make_second_range(loops))
    flops *= static_cast<double>(extent.estimate());
  return flops;
}

/// How often an op runs in one call, as far as the bounds of its loops tell.
static double countRuns(ShapeContext &shapes, Operation *op) {
  double runs = 1;
  for (auto loop = op->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    auto estimate = [&](Value bound) {
      return static_cast<double>(shapes.getScalar(bound).estimate());
    };
    runs *= std::ceil(std::max(estimate(loop.getUpperBound()) -
                                   estimate(loop.getLowerBound()),
                               0.0) /
                      std::max(estimate(loop.getStep()), 1.0));
  }
  return runs;
}

static LogicalResult describeGraph(func::FuncOp entry,
                                   Explanation &explanation) {
  ShapeContext shapes;
  DenseMap<Value, size_t> numbers;
  auto add = [&](Value value,
                 std::string operation) -> Explanation::GraphNode & {
    numbers[value] = explanation.nodes.size();
    Explanation::GraphNode &node = explanation.nodes.emplace_back();
    node.operation = std::move(operation);
    node.type = llvm::formatv("{0}", value.getType());
    node.bytes = getBytes(shapes, value);
    return node;
  };
  for (BlockArgument argument : entry.getArguments())
    explanation.argumentBytes +=
        add(argument, "argument " + std::to_string(argument.getArgNumber()))
            .bytes;

  return walkShapes(entry, shapes, [&](Operation *op) {
    if (op->getParentOfType<linalg::LinalgOp>())
      return success();
    SmallVector<size_t> inputs;
    for (Value operand : op->getOperands())
      if (auto found = numbers.find(operand); found != numbers.end())
        inputs.push_back(found->second);
    if (isa<func::ReturnOp>(op)) {
      for (size_t input : inputs) {
        explanation.nodes[input].isResult = true;
        explanation.resultBytes += explanation.nodes[input].bytes;
      }
    }
    for (OpResult result : op->getResults()) {
      if (!isa<TensorType>(result.getType()))
        continue;
      Explanation::GraphNode &node =
          add(result, op->getName().getStringRef().str());
      if (auto einsum = dyn_cast<EinsumOp>(op)) {
        if (einsum.getSemiring() != Semiring::PlusTimes)
          node.operation += " " + std::string(getKeyword(einsum.getSemiring()));
        node.operation += " " + einsum.getEquation().str();
      }
      if (isa<arith::ConstantOp>(op) && op->hasAttr(kPrepareAttrName))
        node.operation = "prepared weight";
      node.inputs = inputs;
      node.runs = countRuns(shapes, op);
      node.flops = result.getResultNumber() == 0
                       ? node.runs * countFlops(shapes, op)
                       : 0;
      node.isCopy = isa<ContiguousOp>(op);
    }
    return success();
  });
}

/// Counts the ops on buffers that only move elements, whichever ops they came
/// from.
static LogicalResult countCopies(func::FuncOp entry, Explanation &explanation) {
  ShapeContext shapes;
  return walkShapes(entry, shapes, [&](Operation *any) {
    auto op = dyn_cast<linalg::LinalgOp>(any);
    if (op && op.getNumDpsInputs() == 1 &&
        isa<MemRefType>(op.getDpsInputs().front().getType()) &&
        op.getBlock()->without_terminator().empty() &&
        op.getBlock()->back().getOperand(0) == op.getBlock()->getArgument(0)) {
      ++explanation.copies;
      explanation.copiedBytes +=
          countRuns(shapes, op) * getBytes(shapes, op.getDpsInits().front());
    }
    return success();
  });
}

/// Replaces the extents by their likely values, and folds the arithmetic on
/// them. The size of the workspace includes overflow checks, which have no
/// symbolic form to estimate.
static LogicalResult foldLikelySizes(func::FuncOp entry) {
  ShapeContext shapes;
  SmallVector<std::pair<Operation *, int64_t>> sizes;
  if (failed(walkShapes(entry, shapes, [&](Operation *op) {
        if (auto dim = dyn_cast<memref::DimOp>(op))
          sizes.emplace_back(op, shapes.getScalar(dim.getResult()).estimate());
        return success();
      })))
    return failure();
  IRRewriter rewriter(entry.getContext());
  for (auto [op, size] : sizes) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(op, size);
  }
  return applyPatternsGreedily(entry, FrozenRewritePatternSet());
}

/// Counts the bytes of the workspace, and of each buffer that is allocated
/// beside it.
static LogicalResult countIntermediates(func::FuncOp entry,
                                        Explanation &explanation) {
  if (failed(foldLikelySizes(entry)))
    return failure();
  ShapeContext shapes;
  return walkShapes(entry, shapes, [&](Operation *op) {
    if (auto workspace = dyn_cast<einrt::WorkspaceOp>(op))
      explanation.workspaceBytes += static_cast<double>(
          shapes.getScalar(workspace.getBytes()).estimate());
    else if (auto alloc = dyn_cast<memref::AllocOp>(op))
      explanation.workspaceBytes += getBytes(shapes, alloc);
    return success();
  });
}

llvm::Expected<Explanation> Explanation::get(const Program &program,
                                             const CompileOptions &options,
                                             ArrayRef<Sizes> shapes) {
  Explanation explanation;
  Session session;
  ScopedDiagnosticHandler remarks(
      &session.context, [&](Diagnostic &diagnostic) {
        std::optional<StringRef> line = getKernelDescription(diagnostic);
        if (!line)
          return failure();
        explanation.kernels.push_back(
            einrt::describePlace(diagnostic.getLocation()) + ": " +
            line->str());
        return success();
      });
  session.pipeline.remarks = true;
  // The counts read the call's extents as size hints. The hints are removed
  // again after each, so that they do not change what the passes decide.
  auto count = [&](LogicalResult (*countIn)(func::FuncOp, Explanation &)) {
    func::FuncOp entry = session.getEntry();
    ArrayAttr before = entry.getArgAttrsAttr();
    for (auto [index, shape] : llvm::enumerate(shapes))
      entry.setArgAttr(index, EinDialect::kSizeHintAttrName,
                       DenseI64ArrayAttr::get(&session.context, shape));
    LogicalResult status = countIn(entry, explanation);
    entry.setArgAttrsAttr(before);
    return status;
  };
  if (failed(session.open(program, options)))
    return session.takeError();
  if (hasOldPins(*session.module))
    explanation.warnings =
        "einc: note: the program has pins of an earlier release, and so gets "
        "that release's kernels; remove the pins, and tune again\n";
  if (failed(session.optimizeGraph()) || failed(count(describeGraph)) ||
      failed(session.run(buildBufferStage)) || failed(count(countCopies)) ||
      failed(session.run(buildPlanStage)) ||
      failed(session.run(buildEmitStage)) || failed(count(countIntermediates)))
    return session.takeError();
  explanation.warnings += session.warnings;
  return explanation;
}

double Explanation::getFlops() const {
  double flops = 0;
  for (const GraphNode &node : nodes)
    flops += node.flops;
  return flops;
}

static std::string formatScaled(double value, double base,
                                ArrayRef<StringRef> units) {
  size_t unit = 0;
  for (; value >= base && unit + 1 < units.size(); ++unit)
    value /= base;
  return llvm::formatv(unit == 0 ? "{0:F0} {1}" : "{0:F2} {1}", value,
                       units[unit]);
}

static std::string formatBytes(double bytes) {
  return formatScaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

static std::string formatFlops(double flops) {
  return formatScaled(flops, 1000,
                      {"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP"});
}

void Explanation::print(raw_ostream &os) const {
  os << "order\n";
  for (auto [number, node] : llvm::enumerate(nodes)) {
    os << "  %" << number << " = " << node.operation;
    for (size_t input : node.inputs)
      os << " %" << input;
    os << " : " << node.type;
    if (node.runs != 1)
      os << llvm::formatv(", {0:F0} times", node.runs);
    if (node.flops > 0)
      os << ", " << formatFlops(node.flops);
    os << (node.isCopy ? ", copy" : "")
       << (node.isResult ? ", result\n" : "\n");
  }
  os << "kernels\n";
  for (const std::string &kernel : kernels)
    os << "  " << kernel << "\n";
  os << "cost         " << formatFlops(getFlops()) << "\ncopies       "
     << copies;
  if (copies > 0)
    os << " (" << formatBytes(copiedBytes) << ")";
  os << llvm::formatv(
      "\npeak memory  {0} (arguments {1}, results {2}, workspace {3})\n",
      formatBytes(argumentBytes + resultBytes + workspaceBytes),
      formatBytes(argumentBytes), formatBytes(resultBytes),
      formatBytes(workspaceBytes));
}

void Explanation::printGraphviz(raw_ostream &os) const {
  os << "digraph plan {\n  node [shape=record, fontname=monospace];\n";
  for (auto [number, node] : llvm::enumerate(nodes)) {
    os << "  n" << number << " [label=\"{"
       << llvm::DOT::EscapeString(node.operation) << "|"
       << llvm::DOT::EscapeString(node.type)
       << (node.runs != 1 ? llvm::formatv("|{0:F0} times", node.runs).str()
                          : "")
       << (node.flops > 0 ? "|" + formatFlops(node.flops) : "") << "}\"";
    if (node.isCopy || node.flops > 0)
      os << ", style=filled, fillcolor="
         << (node.isCopy ? "salmon" : "lightblue");
    os << (node.isResult ? ", penwidth=3];\n" : "];\n");
    for (size_t input : node.inputs)
      os << "  n" << input << " -> n" << number << ";\n";
  }
  os << "}\n";
}
