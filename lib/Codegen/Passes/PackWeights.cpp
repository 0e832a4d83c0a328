//===- PackWeights.cpp - Constant factors in panels -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Passes/KernelEditor.h"
#include "Passes/PassSupport.h"
#include "Problem/Words.h"
#include "Weights/Weights.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::ein {
#define GEN_PASS_DEF_PACKWEIGHTS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
/// The constant that gives a product its columns.
struct Columns {
  Operand *read;
  Axis axis;
  memref::GlobalOp global;
  /// Whether the other factor has the axis too, as in a depthwise convolution.
  bool isBatch;
};

class WeightPacker {
public:
  WeightPacker(SymbolTable &symbols, const Machine &machine)
      : symbols(symbols), machine(machine) {}

  /// The kernels that do the same with packed copies of the constants, if that
  /// helps.
  SmallVector<Kernel, 1> pack(einrt::CallOp call, Kernel kernel);

private:
  std::optional<Columns> findColumns(Problem &problem, ArrayRef<Axis> shared,
                                     einrt::CallOp call);
  int64_t getWidestPanel(const Problem &problem) const;
  int64_t choosePanelWidth(const Problem &problem,
                           const Columns &columns) const;
  bool pack(Problem &problem, ArrayRef<Axis> shared, einrt::CallOp call);
  memref::GlobalOp getPackedCopy(memref::GlobalOp original,
                                 const Packing &packing);

  SymbolTable &symbols;
  const Machine &machine;
  /// Products that read one constant in the same order share its copy.
  std::map<std::pair<Operation *, std::vector<int64_t>>, memref::GlobalOp>
      copies;
};
} // namespace

static bool listsElements(memref::GlobalOp global) {
  ElementsAttr value = global.getConstantInitValue();
  return isa_and_nonnull<DenseResourceElementsAttr, DenseIntOrFPElementsAttr>(
             value) &&
         !value.getElementType().isInteger(1) &&
         !isa<SplatElementsAttr>(value) && !global->hasAttr(kPackingAttrName);
}

memref::GlobalOp WeightPacker::getPackedCopy(memref::GlobalOp original,
                                             const Packing &packing) {
  memref::GlobalOp &copy = copies[{original, packing.numbers}];
  if (copy)
    return copy;
  Type element = original.getType().getElementType();
  auto type = RankedTensorType::get(
      packing.getBytes() / getElementBytes(element), element);
  auto resource =
      dyn_cast<DenseResourceElementsAttr>(original.getConstantInitValue());
  ArrayRef<char> bytes =
      resource ? resource.getData()
               : cast<DenseElementsAttr>(original.getConstantInitValue())
                     .getRawData();
  OpBuilder builder(original.getContext());
  copy = memref::GlobalOp::create(
      builder, original.getLoc(), "packed", builder.getStringAttr("private"),
      MemRefType::get(type.getShape(), element), Attribute(), /*constant=*/true,
      builder.getI64IntegerAttr(kLineBytes));
  if (bytes.empty()) {
    copy.setInitialValueAttr(
        DenseResourceElementsAttr::get(type, resource.getRawHandle()));
    copy->setAttr(kPackingAttrName,
                  builder.getDenseI64ArrayAttr(packing.numbers));
  } else {
    AsmResourceBlob blob =
        HeapAsmResourceBlob::allocate(packing.getBytes(), kLineBytes);
    packing.apply(bytes.data(), blob.getMutableData().data());
    copy.setInitialValueAttr(
        DenseResourceElementsAttr::get(type, "packed", std::move(blob)));
  }
  symbols.insert(copy);
  return copy;
}

std::optional<Columns> WeightPacker::findColumns(Problem &problem,
                                                 ArrayRef<Axis> shared,
                                                 einrt::CallOp call) {
  Axes written = problem.writes.front().getOrder();
  if (!problem.sum || problem.sum->factors.size() != 2 || written.empty() ||
      llvm::is_contained(shared, written.back()))
    return std::nullopt;
  Axis axis = written.back();
  for (auto [index, factor] : llvm::enumerate(problem.sum->factors)) {
    for (Operand &read : factor.reads) {
      auto access = read.isConstant
                        ? KernelEditor::getPassedValue(read.buffer, call)
                              .getDefiningOp<memref::GetGlobalOp>()
                        : nullptr;
      auto global =
          access ? symbols.lookup<memref::GlobalOp>(access.getName()) : nullptr;
      Axes axes = read.getOrder();
      auto isStatic = [&](Axis own) {
        return problem.extents[own].getConstant() > 0 &&
               read.strides[own].getConstant();
      };
      // A read that repeats elements, as through a window, would make the copy
      // larger.
      if (global && listsElements(global) && read.dependsOn(axis) &&
          read.offset.getConstant() && llvm::all_of(axes, isStatic) &&
          llvm::any_of(axes, [&](Axis own) { return problem.isSummed[own]; }) &&
          getVolume(problem.getEstimates(), axes) <=
              static_cast<double>(global.getType().getNumElements()))
        return Columns{&read, axis, global,
                       problem.sum->factors[1 - index].dependsOn(axis)};
    }
  }
  return std::nullopt;
}

int64_t WeightPacker::getWidestPanel(const Problem &problem) const {
  // Each column of a register tile takes about six accumulators, and two more
  // registers for the factors.
  constexpr int64_t kRegistersPerColumn = 8;
  return machine.registers.count / kRegistersPerColumn *
         problem.getMaxLanes(machine.registers.bytes);
}

/// The width of a panel that a good register tile covers and that divides the
/// columns, or 0 if there is none.
int64_t WeightPacker::choosePanelWidth(const Problem &problem,
                                       const Columns &columns) const {
  int64_t extent = problem.extents[columns.axis].estimate(),
          lanes = problem.getMaxLanes(machine.registers.bytes);
  if (extent <= getWidestPanel(problem) || columns.isBatch)
    return extent;
  for (int64_t width = getWidestPanel(problem); width >= 2 * lanes;
       width -= lanes)
    if (extent % width == 0)
      return width;
  return 0;
}

/// If the columns of a product come from a constant, has the product read a
/// copy that is laid out in panels. Returns whether it does.
bool WeightPacker::pack(Problem &problem, ArrayRef<Axis> shared,
                        einrt::CallOp call) {
  std::optional<Columns> columns = findColumns(problem, shared, call);
  int64_t width = columns ? choosePanelWidth(problem, *columns) : 0;
  if (width < problem.getMaxLanes(machine.registers.bytes))
    return false;
  Operand &read = *columns->read;
  std::optional<Grouping> grouping = findGrouping(problem, machine);
  Axis axis = columns->axis, word = grouping ? grouping->axis : kNoAxis;
  auto split = [&](Axis whole, int64_t inner) {
    if (Extent extent = problem.extents[whole]; extent.estimate() > inner)
      problem.splitAxis(whole,
                        {extent / inner, problem.getPool().constant(inner)});
  };
  split(axis, width);
  if (grouping)
    split(word, grouping->update->depth);

  // A panel holds all steps of the sum, each with its share of the columns. The
  // elements of a word stay together.
  Axes order = problem.orderLoops(read.getOrder());
  // The steps follow the other factor's order, so that their loops can merge.
  Problem other = problem;
  for (Factor &factor : other.sum->factors)
    llvm::erase_if(factor.reads, [&](const Operand &operand) {
      return operand.scalar == read.scalar;
    });
  Axes steps = other.orderLoops(problem.getSummedAxes());
  auto getRank = [&](Axis own) {
    return std::tuple(own == word, own == axis, problem.isSummed[own],
                      llvm::find(steps, own));
  };
  llvm::stable_sort(
      order, [&](Axis lhs, Axis rhs) { return getRank(lhs) < getRank(rhs); });

  int64_t run = read.getElementBytes();
  Packing packing{{read.offset.estimate() * run}};
  for (Axis next : order)
    llvm::append_values(packing.numbers, problem.extents[next].estimate(),
                        read.strides[next].estimate() * read.getElementBytes());
  for (std::vector<int64_t> &numbers = packing.numbers;
       numbers.size() > 1 && numbers.back() == run;
       numbers.resize(numbers.size() - 2))
    run *= numbers.end()[-2];
  llvm::append_values(packing.numbers, run, 1);

  memref::GlobalOp copy = getPackedCopy(columns->global, packing);
  OpBuilder builder(call);
  read.buffer = memref::GetGlobalOp::create(builder, call.getLoc(),
                                            copy.getType(), copy.getSymName());
  read.offset = problem.getPool().constant(0);
  read.layOut(order, problem.extents);
  if (word == kNoAxis)
    problem.mergeAxes(/*kept=*/{}, /*fixed=*/problem.getParallelAxes());
  return true;
}

SmallVector<Kernel, 1> WeightPacker::pack(einrt::CallOp call, Kernel kernel) {
  SmallVector<Kernel, 1> parts{kernel};
  Problem &whole = kernel.nests.front();
  // The columns that fill no panel get a kernel of their own.
  if (std::optional<Columns> columns =
          kernel.isOneNest() ? findColumns(whole, {}, call) : std::nullopt;
      columns && choosePanelWidth(whole, *columns) == 0) {
    Box box = Box::getWhole(whole.extents);
    Extent extent = whole.extents[columns->axis],
           filled = extent / getWidestPanel(whole) * getWidestPanel(whole);
    box.sizes[columns->axis] = filled;
    parts.front().nests.front() = whole.slice(box);
    box.starts[columns->axis] = filled;
    box.sizes[columns->axis] = extent - filled;
    parts.emplace_back(kernel).nests.front() = whole.slice(box);
  }
  bool hasChanged = false;
  for (Kernel &part : parts)
    for (auto [nest, shared] : llvm::zip(part.nests, part.shared))
      hasChanged |= pack(nest, shared, call);
  return hasChanged ? parts : SmallVector<Kernel, 1>();
}

namespace {
struct PackWeights : ein::impl::PackWeightsBase<PackWeights> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Machine> machine = getMachine(getOperation(), cpu);
    if (failed(machine))
      return signalPassFailure();

    KernelEditor editor(getOperation());
    WeightPacker packer(editor.symbols, *machine);
    auto passesConstant = [](einrt::CallOp call, einrt::KernelOp) {
      return llvm::any_of(call.getArguments(), [](Value argument) {
        return argument.getDefiningOp<memref::GetGlobalOp>();
      });
    };
    FailureOr<bool> hasChanged =
        editor.run("packed_product", passesConstant,
                   [&](einrt::CallOp call, Kernel kernel) {
                     return packer.pack(call, std::move(kernel));
                   });
    if (failed(hasChanged))
      signalPassFailure();
    else if (!*hasChanged)
      markAllAnalysesPreserved();
  }
};
} // namespace
