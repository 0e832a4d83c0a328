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
/// A read of a constant that could be packed.
struct ConstantRead {
  Operand *read;
  memref::GlobalOp global;
};

/// The constants that give a product its columns, such as quantized weights and
/// their scales.
struct Columns {
  /// The largest comes first.
  SmallVector<ConstantRead, 1> constants;
  Axis axis;
  /// Whether the other factor has the axis too, as in a depthwise convolution.
  bool isBatch;
  /// Whether each element holds the integers of several columns.
  bool sharesElements;
};

class WeightPacker {
public:
  WeightPacker(SymbolTable &symbols, const Machine &machine)
      : symbols(symbols), machine(machine),
        allowsPairs(mayGroupPairs(cast<ModuleOp>(symbols.getOp()))) {}

  /// The kernels that do the same with packed copies of the constants, if that
  /// helps.
  SmallVector<Kernel, 1> pack(einrt::CallOp call, Kernel kernel);

private:
  memref::GlobalOp findPackable(const Problem &problem, const Operand &read,
                                einrt::CallOp call);
  Axis findOuterColumns(const Problem &problem, const Factor &weights,
                        const Factor &other) const;
  std::optional<Columns> findColumns(Problem &problem, ArrayRef<Axis> shared,
                                     einrt::CallOp call);
  int64_t getWidestPanel(const Problem &problem) const;
  int64_t choosePanelWidth(const Problem &problem,
                           const Columns &columns) const;
  bool pack(Problem &problem, ArrayRef<Axis> shared, einrt::CallOp call);
  void readPackedCopy(const Problem &problem, ConstantRead constant,
                      ArrayRef<Axis> order, einrt::CallOp call);
  memref::GlobalOp getPackedCopy(memref::GlobalOp original,
                                 const Packing &packing);

  SymbolTable &symbols;
  const Machine &machine;
  bool allowsPairs;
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

/// Returns the constant that a factor reads along a summed axis, or null if the
/// read is not of that kind or a packed copy cannot serve it.
memref::GlobalOp WeightPacker::findPackable(const Problem &problem,
                                            const Operand &read,
                                            einrt::CallOp call) {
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
  if (global && listsElements(global) && read.offset.getConstant() &&
      llvm::all_of(axes, isStatic) &&
      llvm::any_of(axes, [&](Axis own) { return problem.isSummed[own]; }) &&
      getVolume(problem.getEstimates(), axes) <=
          static_cast<double>(global.getType().getNumElements()))
    return global;
  return {};
}

/// Finds the columns of a product of bytes whose result has another axis
/// innermost, or gives none. If the other factor does not lie along that axis
/// either, it is faster to transpose the sums than to gather both into words.
Axis WeightPacker::findOuterColumns(const Problem &problem,
                                    const Factor &weights,
                                    const Factor &other) const {
  Axes written = problem.writes.front().getOrder();
  if (!allowsPairs || !problem.sum->getType().isInteger() ||
      !findGrouping(problem, machine, allowsPairs) ||
      llvm::any_of(other.reads, [&](const Operand &read) {
        return read.strides[written.back()].is(1);
      }))
    return kNoAxis;
  for (Axis axis : llvm::reverse(written))
    if (weights.dependsOn(axis) && !other.dependsOn(axis))
      return axis;
  return kNoAxis;
}

std::optional<Columns> WeightPacker::findColumns(Problem &problem,
                                                 ArrayRef<Axis> shared,
                                                 einrt::CallOp call) {
  Axes written = problem.writes.front().getOrder();
  if (!problem.sum || problem.sum->factors.size() != 2 || written.empty())
    return std::nullopt;
  AxisSizes sizes = problem.getEstimates();
  for (auto [index, factor] : llvm::enumerate(problem.sum->factors)) {
    SmallVector<ConstantRead, 1> constants;
    for (Operand &read : factor.reads)
      if (memref::GlobalOp global = findPackable(problem, read, call))
        constants.push_back({&read, global});
    // The scales of a sum of two levels go with its weights.
    for (Factor &outer : problem.sum->outerFactors)
      for (Operand &read : outer.reads)
        if (memref::GlobalOp global = findPackable(problem, read, call);
            global && !constants.empty())
          constants.push_back({&read, global});
    llvm::stable_sort(constants, [&](ConstantRead lhs, ConstantRead rhs) {
      return lhs.read->getFootprint(sizes) > rhs.read->getFootprint(sizes);
    });
    // An element may hold the integers of several neighboring columns. The
    // factor then picks one by its position, and panels are cut along the next
    // axis.
    Axis axis = written.back();
    bool sharesElements = false;
    if (written.size() > 1 && !constants.empty() &&
        !constants.front().read->dependsOn(axis)) {
      sharesElements = llvm::any_of(factor.reads, [&](const Operand &read) {
        return !read.buffer && read.dependsOn(axis);
      });
      axis = sharesElements ? written.end()[-2]
                            : findOuterColumns(problem, factor,
                                               problem.sum->factors[1 - index]);
    }
    llvm::erase_if(constants, [&](ConstantRead constant) {
      return !constant.read->dependsOn(axis);
    });
    if (!constants.empty() && !llvm::is_contained(shared, axis))
      return Columns{constants, axis,
                     problem.sum->factors[1 - index].dependsOn(axis),
                     sharesElements};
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
  // If each element holds several columns, one vector feeds a whole tile.
  if (columns.sharesElements && extent % lanes == 0)
    return lanes;
  for (int64_t width = getWidestPanel(problem); width >= 2 * lanes;
       width -= lanes)
    if (extent % width == 0)
      return width;
  return 0;
}

/// Redirects a read to a copy of its constant, in which its axes lie without
/// gaps in the given order.
void WeightPacker::readPackedCopy(const Problem &problem, ConstantRead constant,
                                  ArrayRef<Axis> order, einrt::CallOp call) {
  Operand &read = *constant.read;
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

  memref::GlobalOp copy = getPackedCopy(constant.global, packing);
  OpBuilder builder(call);
  read.buffer = memref::GetGlobalOp::create(builder, call.getLoc(),
                                            copy.getType(), copy.getSymName());
  read.offset = problem.getPool().constant(0);
  read.layOut(order, problem.extents);
}

/// If the columns of a product come from constants, has the product read copies
/// that are laid out in panels. Returns whether it does.
bool WeightPacker::pack(Problem &problem, ArrayRef<Axis> shared,
                        einrt::CallOp call) {
  std::optional<Columns> columns = findColumns(problem, shared, call);
  int64_t width = columns ? choosePanelWidth(problem, *columns) : 0;
  if (width < problem.getMaxLanes(machine.registers.bytes))
    return false;
  std::optional<Grouping> grouping =
      findGrouping(problem, machine, allowsPairs);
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
  // The steps follow the other factor's order, so that their loops can merge.
  Problem other = problem;
  for (Factor &factor : other.sum->factors)
    for (ConstantRead constant : columns->constants)
      llvm::erase_if(factor.reads, [&](const Operand &operand) {
        return operand.scalar == constant.read->scalar;
      });
  Axes steps = other.orderLoops(problem.getSummedAxes());
  auto getRank = [&](Axis own) {
    return std::tuple(own == word, own == axis, problem.isSummed[own],
                      llvm::find(steps, own));
  };
  for (ConstantRead constant : columns->constants) {
    Axes order = problem.orderLoops(constant.read->getOrder());
    llvm::stable_sort(
        order, [&](Axis lhs, Axis rhs) { return getRank(lhs) < getRank(rhs); });
    readPackedCopy(problem, constant, order, call);
  }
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
