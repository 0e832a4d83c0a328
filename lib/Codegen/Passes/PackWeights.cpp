//===- PackWeights.cpp - Laying out constants for products ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Passes.h"
#include "Passes/PassSupport.h"
#include "Problem/Outline.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::ein {
#define GEN_PASS_DEF_PACKWEIGHTS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ein

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

namespace {
/// A way through a buffer: each axis's extent, and its stride in bytes.
using Walk = SmallVector<std::pair<int64_t, int64_t>>;

class WeightPacker {
public:
  WeightPacker(ModuleOp module, const MachineModel &machine)
      : symbols(module), machine(machine) {}

  /// Has a call use packed copies of its constants, where that helps. Adds the
  /// kernel that it no longer calls to `abandoned`.
  LogicalResult pack(einrt::CallOp call, SetVector<Operation *> &abandoned);

private:
  bool pack(Problem &problem, ArrayRef<Axis> shared, einrt::CallOp call);
  Value getPackedCopy(memref::GetGlobalOp original, ArrayRef<char> bytes,
                      const Walk &walk, einrt::CallOp call);

  SymbolTable symbols;
  const MachineModel &machine;
  KernelSet kernels;
  /// Products that read one constant in the same order share its copy.
  std::map<std::pair<StringRef, Walk>, StringAttr> copies;
};
} // namespace

/// The elements of a constant buffer, or nothing if it does not list each.
static ArrayRef<char> getConstantBytes(memref::GetGlobalOp access,
                                       SymbolTable &symbols) {
  auto global =
      access ? symbols.lookup<memref::GlobalOp>(access.getName()) : nullptr;
  ElementsAttr value = global ? global.getConstantInitValue() : nullptr;
  if (auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(value))
    return resource.getData();
  auto dense = dyn_cast_or_null<DenseIntOrFPElementsAttr>(value);
  return dense && !dense.isSplat() && !dense.getElementType().isInteger(1)
             ? dense.getRawData()
             : ArrayRef<char>();
}

/// Copies elements in the order of a walk, and returns the end of the copy.
static char *gatherBytes(char *to, const char *from,
                         ArrayRef<std::pair<int64_t, int64_t>> walk,
                         int64_t elementBytes) {
  if (walk.empty())
    return std::copy_n(from, elementBytes, to);
  auto [extent, stride] = walk.front();
  if (walk.size() == 1 && stride == elementBytes)
    return std::copy_n(from, extent * elementBytes, to);
  for (int64_t index = 0; index < extent; ++index)
    to =
        gatherBytes(to, from + index * stride, walk.drop_front(), elementBytes);
  return to;
}

/// The width of a panel that a good register tile covers and that divides the
/// extent, or 0 if there is none.
static int64_t choosePanelWidth(int64_t extent, int64_t lanes,
                                const MachineModel &machine) {
  // A column of a tile needs about six sums and its share of the factors.
  constexpr int64_t kRegistersPerColumn = 8;
  int64_t most = machine.vectorRegisters / kRegistersPerColumn;
  if (extent <= most * lanes)
    return extent;
  for (int64_t columns = most; columns >= 2; --columns)
    if (extent % (columns * lanes) == 0)
      return columns * lanes;
  return 0;
}

/// The value that a call passes for one of its kernel's arguments. Any other
/// value stands for itself.
static Value getPassedValue(Value value, einrt::CallOp call) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument ? call.getArguments()[argument.getArgNumber()] : value;
}

Value WeightPacker::getPackedCopy(memref::GetGlobalOp original,
                                  ArrayRef<char> bytes, const Walk &walk,
                                  einrt::CallOp call) {
  Type element = original.getType().getElementType();
  int64_t elementBytes = getElementBytes(element);
  auto type = MemRefType::get(llvm::size(bytes) / elementBytes, element);
  OpBuilder builder(call.getContext());
  StringAttr &name = copies[{original.getName(), walk}];
  if (!name) {
    AsmResourceBlob blob =
        HeapAsmResourceBlob::allocate(bytes.size(), kLineBytes);
    gatherBytes(blob.getMutableData().data(), bytes.data(), walk, elementBytes);
    name = symbols.insert(memref::GlobalOp::create(
        builder, original.getLoc(), "packed", builder.getStringAttr("private"),
        type,
        DenseResourceElementsAttr::get(
            RankedTensorType::get(type.getShape(), element), "packed",
            std::move(blob)),
        /*constant=*/true, builder.getI64IntegerAttr(kLineBytes)));
  }
  builder.setInsertionPoint(call);
  return memref::GetGlobalOp::create(builder, original.getLoc(), type,
                                     name.getValue());
}

/// If the columns of a product come from a constant, has the product read a
/// copy that is laid out in panels. Returns whether it does.
bool WeightPacker::pack(Problem &problem, ArrayRef<Axis> shared,
                        einrt::CallOp call) {
  Axes written = problem.writes.front().getOrder();
  if (!problem.sum || problem.sum->factors.size() != 2 || written.empty())
    return false;
  Axis axis = written.back();
  MutableArrayRef<Factor> factors = problem.sum->factors;
  bool isFirst = factors.front().dependsOn(axis);
  Factor &columns = factors[isFirst ? 0 : 1], &rows = factors[isFirst ? 1 : 0];
  if (rows.dependsOn(axis) || !columns.dependsOn(axis) ||
      columns.reads.size() != 1 || !columns.reads.front().isConstant ||
      llvm::is_contained(shared, axis))
    return false;

  // Broadcast axes have no stride, so a dense read takes each element once.
  Operand &read = columns.reads.front();
  auto original =
      getPassedValue(read.buffer, call).getDefiningOp<memref::GetGlobalOp>();
  ArrayRef<char> bytes = getConstantBytes(original, symbols);
  ExtentPool &pool = problem.getPool();
  std::optional<Axes> dense = read.getDenseOrder(problem.extents);
  if (bytes.empty() || !dense || !read.offset.is(0) ||
      !(pool.product(problem.getExtents(*dense)) * read.getElementBytes())
           .is(llvm::size(bytes)))
    return false;
  int64_t extent = problem.extents[axis].estimate(),
          lanes = problem.getMaxLanes(machine.vectorBytes);
  int64_t width = choosePanelWidth(extent, lanes, machine);
  if (width < lanes)
    return false;

  // A panel holds all steps of the sum, each with its share of the columns.
  if (width < extent)
    problem.splitAxis(axis,
                      {pool.constant(extent / width), pool.constant(width)});
  Axes order = problem.orderLoops(read.getOrder());
  llvm::stable_sort(order, [&](Axis lhs, Axis rhs) {
    return std::pair(lhs == axis, problem.isSummed[lhs]) <
           std::pair(rhs == axis, problem.isSummed[rhs]);
  });
  Walk walk;
  for (Axis next : order)
    walk.emplace_back(problem.extents[next].estimate(), read.getPitch(next));
  read.buffer = getPackedCopy(original, bytes, walk, call);
  read.layOut(order, problem.extents);
  return true;
}

LogicalResult WeightPacker::pack(einrt::CallOp call,
                                 SetVector<Operation *> &abandoned) {
  auto op = symbols.lookup<einrt::KernelOp>(call.getKernel());
  if (op.getPlan() || llvm::none_of(call.getArguments(), [](Value argument) {
        return argument.getDefiningOp<memref::GetGlobalOp>();
      }))
    return success();
  ExtentPool pool;
  FailureOr<Kernel> kernel = readKernel(op, pool);
  if (failed(kernel))
    return failure();
  bool hasChanged = false;
  for (auto [nest, shared] : llvm::zip(kernel->nests, kernel->shared))
    hasChanged |= pack(nest, shared, call);
  if (!hasChanged)
    return success();

  OutlinedKernel outlined = outline(*kernel, "packed_product", op.getLoc());
  call.setKernel(kernels.intern(std::move(outlined.op), symbols).getSymName());
  call.getArgumentsMutable().assign(
      llvm::map_to_vector(outlined.arguments, [&](Value argument) {
        return getPassedValue(argument, call);
      }));
  call.getSizesMutable().assign(llvm::map_to_vector(
      outlined.sizes, [&](AtomId size) { return call.getSizes()[size]; }));
  abandoned.insert(op);
  return success();
}

namespace {
struct PackWeights : ein::impl::PackWeightsBase<PackWeights> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> target = getTarget(module, cpu);
    if (failed(target))
      return signalPassFailure();
    MachineModel machine(*target);
    WeightPacker packer(module, machine);
    SetVector<Operation *> abandoned;
    llvm::StringSet<> called;
    for (einrt::CallOp call : getKernelCalls(module)) {
      if (failed(packer.pack(call, abandoned)))
        return signalPassFailure();
      called.insert(call.getKernel());
    }
    if (abandoned.empty())
      return markAllAnalysesPreserved();
    for (Operation *kernel : abandoned)
      if (!called.contains(SymbolTable::getSymbolName(kernel)))
        kernel->erase();
    eraseDeadOps(module);
  }
};
} // namespace
