//===- KernelBuilder.cpp - Loops, addresses and memory of one kernel ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/KernelBuilder.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// The most bytes that one allocation takes from the stack. A caller's thread
/// may have a small stack, so the host allocates anything beyond a page.
constexpr int64_t kMaxStackBytes = 4096;

KernelBuilder::KernelBuilder(OpBuilder &host, Location loc, ExtentPool &pool,
                             ValueRange sizes, const Machine &machine)
    : ImplicitLocOpBuilder(loc, loc.getContext()), ExtentNamer(pool),
      host(host), machine(machine), parts(constant(1)), members(parts),
      mostMembers(parts), guard(constant(1)), scratchBytes(constant(0)),
      peakScratchBytes(constant(0)) {
  kernel = func::FuncOp::create(
      loc, "kernel", getFunctionType({getIndexType(), getIndexType()}, {}));
  kernel->setPrivate();
  kernel.get()->setAttr(kKernelAttrName, getUnitAttr());
  setInsertionPointToStart(kernel->addEntryBlock());
  setInsertionPoint(func::ReturnOp::create(*this));
  part = bind(kernel->getArgument(0), {0, INT64_MAX}, 0);
  for (auto [atom, size] : llvm::enumerate(sizes))
    hostAtoms[atom] = size;
}

Extent KernelBuilder::askForThreads() {
  Extent threads = ExtentNamer::askForThreads();
  hostAtoms[pool.getNumAtoms() - 1] =
      einrt::ThreadsOp::create(host, getLoc(), getIndexType());
  return threads;
}

Extent KernelBuilder::divide(Extent count, Extent threads, Extent mostThreads) {
  parts = count;
  members = threads;
  mostMembers = threads.getConstant() ? threads : mostThreads;
  return count.is(1) ? constant(0) : part;
}

void KernelBuilder::restrictTo(Extent condition, function_ref<void()> body) {
  when(condition, body);
  guard = condition;
}

KernelBuilder::NextLaunch KernelBuilder::launch(
    function_ref<StringAttr(OwningOpRef<func::FuncOp>)> publish) {
  if (packedBytes)
    einrt::CountPackedOp::create(
        *this, LLVM::LoadOp::create(*this, getI64Type(), packedBytes));
  bool isSerial = parts.is(1);
  Extent member =
      isSerial ? constant(0)
               : bind(kernel->front().addArgument(getIndexType(), getLoc()),
                      {0, INT64_MAX}, 0);
  if (scratch) {
    setInsertionPoint(scratch.getDefiningOp());
    scopes.front() = CacheScope();
    Extent bytes = let(maxOf(scratchBytes, peakScratchBytes));
    Value buffer = allocateShared(bytes * mostMembers, getI8Type());
    scratch.replaceAllUsesWith(getAddress(buffer, member * bytes));
    scratch.getDefiningOp()->erase();
  }
  kernel->setType(getFunctionType(kernel->front().getArgumentTypes(), {}));
  Value count = getHostIndex(select(guard, parts, 0));
  Value threads = isSerial ? Value() : getHostIndex(members);
  einrt::LaunchOp::create(host, getLoc(), publish(std::move(kernel)).getValue(),
                          count, threads, llvm::to_vector(captured.keys()),
                          isSerial);
  return std::move(nextLaunch);
}

//===----------------------------------------------------------------------===//
// Extents
//===----------------------------------------------------------------------===//

Extent KernelBuilder::bind(Value value, Interval range, int64_t hint) {
  Extent symbol = pool.symbol(range, hint);
  bound[pool.getNumAtoms() - 1] = value;
  return symbol;
}

void KernelBuilder::define(AtomId symbol, Extent extent) {
  if (belongsToHost(extent)) {
    hostDefinitions[symbol] = extent;
    return;
  }
  Value value = getIndex(extent);
  bound[symbol] = value;
}

Extent KernelBuilder::read(Value integer, Interval range) {
  return bind(arith::IndexCastOp::create(*this, getIndexType(), integer), range,
              0);
}

bool KernelBuilder::belongsToHost(AtomId atom) {
  if (auto known = isHostAtom.find(atom); known != isHostAtom.end())
    return known->second;
  bool result = !bound.contains(atom) &&
                llvm::all_of(pool.getAtom(atom).operands, [&](Extent operand) {
                  return belongsToHost(operand);
                });
  return isHostAtom[atom] = result;
}

bool KernelBuilder::belongsToHost(Extent extent) {
  return llvm::all_of(
      extent.getPolynomial().getTerms(), [&](const Summand &term) {
        return llvm::all_of(term.factors,
                            [&](AtomId atom) { return belongsToHost(atom); });
      });
}

Value KernelBuilder::getHostAtom(AtomId atom) {
  if (Value known = hostAtoms.lookup(atom))
    return known;
  Extent extent = pool.getAtomExtent(atom);
  Value value;
  if (Extent definition = hostDefinitions.lookup(atom)) {
    value = getHostIndex(definition);
  } else {
    ExtentBuilder extents(
        [&](AtomId id) { return id == atom ? Value() : getHostAtom(id); }, host,
        getLoc());
    value = pool.getAtom(atom).isCondition() ? extents.getCondition(extent)
                                             : extents.getIndex(extent);
  }
  return hostAtoms[atom] = value;
}

Value KernelBuilder::getHostIndex(Extent extent) {
  return ExtentBuilder([&](AtomId id) { return getHostAtom(id); }, host,
                       getLoc())
      .getIndex(extent);
}

Value KernelBuilder::getAtom(AtomId atom) {
  return belongsToHost(atom) ? capture(getHostAtom(atom)) : bound.lookup(atom);
}

template <typename Map, typename Key>
Value KernelBuilder::remember(Map CacheScope::*map, Key key,
                              function_ref<Value()> build) {
  for (CacheScope &scope : scopes)
    if (Value value = (scope.*map).lookup(key))
      return value;
  Value value = build();
  return (scopes.back().*map)[key] = value;
}

Value KernelBuilder::getIndex(Extent extent) {
  if (std::optional<int64_t> value = extent.getConstant())
    return getConstant(getIndexAttr(*value));
  return remember(&CacheScope::indices, &extent.getPolynomial(), [&] {
    return ExtentBuilder([&](AtomId id) { return getAtom(id); }, *this,
                         getLoc())
        .getIndex(extent);
  });
}

Value KernelBuilder::getInteger(Extent extent) {
  return remember(&CacheScope::integers, &extent.getPolynomial(), [&] {
    return arith::IndexCastOp::create(*this, getI64Type(), getIndex(extent));
  });
}

Value KernelBuilder::getCondition(Extent condition) {
  return ExtentBuilder([&](AtomId id) { return getAtom(id); }, *this, getLoc())
      .getCondition(condition);
}

//===----------------------------------------------------------------------===//
// Values and memory
//===----------------------------------------------------------------------===//

Value KernelBuilder::getConstant(TypedAttr value) {
  Value &result = constants[value];
  if (!result) {
    auto entry = OpBuilder::atBlockBegin(&kernel->front());
    result = arith::ConstantOp::create(entry, getLoc(), value);
  }
  return result;
}

Value KernelBuilder::capture(Value hostValue) {
  Value &argument = captured[hostValue];
  if (!argument) {
    Type type = hostValue.getType();
    argument = kernel->front().insertArgument(
        captured.size() - 1,
        isa<BaseMemRefType>(type) ? getType<LLVM::LLVMPointerType>() : type,
        getLoc());
  }
  return argument;
}

Value KernelBuilder::getAddress(Value buffer, Extent bytes) {
  if (bytes.is(0))
    return isa<BaseMemRefType>(buffer.getType()) ? capture(buffer) : buffer;
  // The address is built as a sequence of additions. The constant comes last,
  // and before it the terms that vary with the innermost loop. LLVM can then
  // hoist the earlier additions, and fold the constant into the load or store.
  return remember(
      &CacheScope::addresses, std::pair(buffer, &bytes.getPolynomial()), [&] {
        ArrayRef<Summand> terms = bytes.getPolynomial().getTerms();
        Extent last = constant(bytes.getPolynomial().getConstantTerm());
        if (last.is(0))
          for (const Summand &term : terms)
            if (term.factors.front() == terms.front().factors.front())
              last = last + pool.get(Polynomial(term));
        Extent rest = bytes - last;
        if (rest.getPolynomial().getTerms().size() >= terms.size())
          std::tie(rest, last) = std::pair(constant(0), bytes);

        Value base = getAddress(buffer, rest);
        std::optional<int64_t> known = last.getConstant();
        LLVM::GEPArg step =
            known && llvm::isInt<LLVM::kGEPConstantBitWidth>(*known)
                ? LLVM::GEPArg(static_cast<int32_t>(*known))
                : LLVM::GEPArg(getInteger(last));
        return LLVM::GEPOp::create(*this, base.getType(), getI8Type(), base,
                                   ArrayRef(step));
      });
}

Value KernelBuilder::allocateScratch(Extent bytes) {
  auto pointer = getType<LLVM::LLVMPointerType>();
  if (le(bytes, kMaxStackBytes).is(1) && bytes.getConstant()) {
    Value size = getConstant(getI64IntegerAttr(bytes.estimate()));
    InsertionGuard guard(*this);
    setInsertionPointAfterValue(size);
    return LLVM::AllocaOp::create(*this, pointer, getI8Type(), size,
                                  kLineBytes);
  }
  if (!scratch) {
    auto entry = OpBuilder::atBlockBegin(&kernel->front());
    scratch = LLVM::PoisonOp::create(entry, getLoc(), pointer);
  }
  return getAddress(
      scratch, std::exchange(scratchBytes,
                             let(scratchBytes + roundUp(bytes, kLineBytes))));
}

void KernelBuilder::withTemporaryScratch(function_ref<void()> body) {
  Extent before = scratchBytes;
  body();
  peakScratchBytes =
      let(maxOf(peakScratchBytes, std::exchange(scratchBytes, before)));
}

Value KernelBuilder::allocateShared(Extent count, Type element) {
  SmallVector<Value> sizes;
  if (!count.getConstant())
    sizes.push_back(getHostIndex(count));
  return memref::AllocOp::create(
      host, getLoc(), MemRefType::get(getStaticShape(count), element), sizes,
      getI64IntegerAttr(kLineBytes));
}

void KernelBuilder::countPacked(Extent bytes) {
  if (!packedBytes) {
    auto entry = ImplicitLocOpBuilder::atBlockBegin(getLoc(), &kernel->front());
    packedBytes = LLVM::AllocaOp::create(
        entry, getType<LLVM::LLVMPointerType>(), getI64Type(),
        LLVM::ConstantOp::create(entry, getI64Type(), 1));
    LLVM::StoreOp::create(entry, LLVM::ZeroOp::create(entry, getI64Type()),
                          packedBytes);
  }
  Value added = getInteger(bytes);
  Value before = LLVM::LoadOp::create(*this, getI64Type(), packedBytes);
  LLVM::StoreOp::create(*this, arith::AddIOp::create(*this, before, added),
                        packedBytes);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

KernelBuilder::Values KernelBuilder::fill(Block *block,
                                          function_ref<Values()> body) {
  InsertionGuard guard(*this);
  block->clear();
  setInsertionPointToStart(block);
  scopes.emplace_back();
  scf::YieldOp::create(*this, body());
  scopes.pop_back();
  return block->getParentOp()->getResults();
}

KernelBuilder::Values
KernelBuilder::loop(Extent iterations, ValueRange initial,
                    function_ref<Values(Extent, ValueRange)> body,
                    int64_t maxUnrolled) {
  Interval range = pool.getRange(iterations);
  if (iterations.getConstant() && range.upper <= maxUnrolled) {
    Values carried = initial;
    for (int64_t iteration = 0; iteration < range.upper; ++iteration)
      carried = body(constant(iteration), carried);
    return carried;
  }
  if (range.upper <= 1)
    return when(gt(iterations, 0), initial,
                [&] { return body(constant(0), initial); });

  auto op =
      scf::ForOp::create(*this, getIndex(constant(0)), getIndex(iterations),
                         getIndex(constant(1)), initial);
  return fill(op.getBody(), [&] {
    int64_t last = range.upper == INT64_MAX ? range.upper : range.upper - 1;
    return body(bind(op.getInductionVar(), {0, last}, 0),
                op.getRegionIterArgs());
  });
}

void KernelBuilder::loop(Extent iterations, function_ref<void(Extent)> body,
                         int64_t maxUnrolled) {
  loop(
      iterations, {},
      [&](Extent iteration, ValueRange) {
        body(iteration);
        return Values();
      },
      maxUnrolled);
}

KernelBuilder::Values KernelBuilder::when(Extent condition,
                                          ValueRange otherwise,
                                          function_ref<Values()> body) {
  if (condition.getConstant())
    return condition.is(0) ? Values(otherwise) : body();
  return when(getCondition(condition), otherwise, body);
}

KernelBuilder::Values KernelBuilder::when(Value condition, ValueRange otherwise,
                                          function_ref<Values()> body) {
  auto op = scf::IfOp::create(*this, otherwise.getTypes(), condition,
                              !otherwise.empty());
  if (!otherwise.empty())
    fill(op.elseBlock(), [&] { return Values(otherwise); });
  return fill(op.thenBlock(), body);
}

void KernelBuilder::when(Extent condition, function_ref<void()> body) {
  when(condition, {}, [&] {
    body();
    return Values();
  });
}
