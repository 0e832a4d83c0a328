//===- VectorAccess.cpp - Loads and stores of vectors ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/VectorAccess.h"
#include "Dialect/Ein/EinOps.h"
#include "Emit/Shuffles.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

/// Returns a mask of the first `count` lanes, or null if those are known to be
/// all lanes.
static Value getMask(KernelBuilder &builder, int64_t width, Extent count) {
  if (std::optional<int64_t> known = count.getConstant()) {
    if (*known >= width)
      return {};
    SmallVector<bool> bits(*known, true);
    bits.resize(width);
    return builder.getConstant(builder.getBoolVectorAttr(bits));
  }
  // The mask is made from the bits of an integer where possible. LLVM would
  // sink a vector comparison into the loops that use it, and repeat it there.
  if (builder.getMachine().registers.hasCheapMasks && width <= 32) {
    Value one = builder.getConstant(builder.getI64IntegerAttr(1));
    Value bits = arith::SubIOp::create(
        builder, arith::ShLIOp::create(builder, one, builder.getInteger(count)),
        one);
    return LLVM::BitcastOp::create(
        builder, VectorType::get(width, builder.getI1Type()),
        arith::TruncIOp::create(builder, builder.getIntegerType(width), bits));
  }
  Value lanes = builder.getConstant(builder.getI32VectorAttr(
      llvm::to_vector(llvm::seq(static_cast<int32_t>(width)))));
  Value limit = arith::IndexCastOp::create(builder, builder.getI32Type(),
                                           builder.getIndex(count));
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, lanes,
                               splat(builder, limit, width));
}

Window Window::shift(Axis axis, Extent index) const {
  Window result = *this;
  result.position.emplace_back(axis, index);
  return result;
}

Value Window::getMask(KernelBuilder &builder) const {
  return ::getMask(builder, lanes.width, count * lanes.getGroup());
}

//===----------------------------------------------------------------------===//
// Elements in memory
//===----------------------------------------------------------------------===//

/// Returns the type in which a real element, or half of a complex one, is
/// loaded and stored. LLVM moves 16-bit floats best as integers.
static Type getStoredType(Type element) {
  Type part = getPartType(element);
  if (part.isIndex() || part.getIntOrFloatBitWidth() < 32)
    return IntegerType::get(part.getContext(), 8 * getElementBytes(part));
  return part;
}

/// Converts a vector from or to its type in memory.
static Value convert(KernelBuilder &builder, Value vector, Type element) {
  auto from = cast<VectorType>(vector.getType());
  VectorType to = from.clone(element);
  if (from == to)
    return vector;
  if (element.isIndex() || from.getElementType().isIndex())
    return arith::IndexCastOp::create(builder, to, vector);
  if (element.isInteger(1))
    return arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ne, vector,
        builder.getConstant(builder.getZeroAttr(from)));
  if (from.getElementType().isInteger(1))
    return arith::ExtUIOp::create(builder, to, vector);
  return arith::BitcastOp::create(builder, to, vector);
}

static unsigned getAlignment(Type element) {
  return getElementBytes(getPartType(element));
}

static Value getAddress(KernelBuilder &builder, const Operand &operand,
                        const Window &window) {
  return builder.getAddress(operand.buffer, operand.getOffset(window.position) *
                                                operand.getElementBytes());
}

Operand codegen::anchor(KernelBuilder &builder, Operand operand,
                        const Window &window) {
  if (!operand.buffer)
    return operand;
  operand.buffer =
      LLVM::FreezeOp::create(builder, getAddress(builder, operand, window));
  operand.offset = operand.offset - operand.getOffset(window.position);
  return operand;
}

/// Returns a vector with each lane's distance in elements from the first lane,
/// plus `base`.
static Value getOffsets(KernelBuilder &builder, const Operand &operand,
                        const Lanes &lanes, Extent base, Type element) {
  auto spread = [&](Extent extent) {
    Value scalar = builder.getIndex(extent);
    if (!element.isIndex())
      scalar = arith::IndexCastOp::create(builder, element, scalar);
    return splat(builder, scalar, lanes.width);
  };
  Value offsets = spread(base);
  Axes axes = lanes.folded;
  axes.push_back(lanes.axis);
  for (Axis axis : axes) {
    SmallVector<Attribute> indices;
    for (int64_t index : lanes.getIndices(axis))
      indices.push_back(builder.getIntegerAttr(element, index));
    indices.resize(lanes.width, builder.getZeroAttr(element));
    Value steps = arith::MulIOp::create(
        builder,
        builder.getConstant(DenseElementsAttr::get(
            VectorType::get(lanes.width, element), indices)),
        spread(operand.strides[axis]));
    offsets = arith::AddIOp::create(builder, offsets, steps);
  }
  return offsets;
}

/// The same without a base, as `index`.
static Value getDistances(KernelBuilder &builder, const Operand &operand,
                          const Lanes &lanes) {
  return getOffsets(builder, operand, lanes, builder.constant(0),
                    builder.getIndexType());
}

Value codegen::loadPositions(KernelBuilder &builder, const Operand &operand,
                             const Window &window, Type element) {
  return getOffsets(builder, operand, window.lanes,
                    operand.getOffset(window.position), element);
}

static Value getPointers(KernelBuilder &builder, Value address, Type element,
                         Value offsets, int64_t part) {
  Type stored = getStoredType(element);
  return LLVM::GEPOp::create(
      builder, cast<VectorType>(offsets.getType()).clone(address.getType()),
      LLVM::LLVMArrayType::get(stored, getNumParts(element)), address,
      ArrayRef<LLVM::GEPArg>{convert(builder, offsets, builder.getI64Type()),
                             static_cast<int32_t>(part)});
}

static Value getExplicitMask(KernelBuilder &builder, const Window &window) {
  Value mask = window.getMask(builder);
  return mask ? mask
              : splat(builder, builder.getIntegerAttr(builder.getI1Type(), 1),
                      window.lanes.width);
}

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

static Parts gatherFrom(KernelBuilder &builder, Value address, Type element,
                        Value offsets, const Window &window) {
  auto type = VectorType::get(window.lanes.width, getStoredType(element));
  Parts parts;
  for (int64_t part = 0; part < getNumParts(element); ++part) {
    Value stored = LLVM::masked_gather::create(
        builder, type, getPointers(builder, address, element, offsets, part),
        getExplicitMask(builder, window),
        builder.getConstant(builder.getZeroAttr(type)), getAlignment(element));
    parts.push_back(convert(builder, stored, getPartType(element)));
  }
  return parts;
}

Parts codegen::gather(KernelBuilder &builder, Value buffer, Type element,
                      Value offsets, const Window &window) {
  return gatherFrom(builder, builder.getAddress(buffer, builder.constant(0)),
                    element, offsets, window);
}

static Parts loadUniform(KernelBuilder &builder, const Operand &operand,
                         const Window &window) {
  Type element = operand.getElementType();
  Extent bytes = operand.getOffset(window.position) * operand.getElementBytes();
  Parts parts;
  for (int64_t part = 0; part < getNumParts(element); ++part) {
    Value scalar = LLVM::LoadOp::create(
        builder, getStoredType(element),
        builder.getAddress(operand.buffer,
                           bytes + part * getAlignment(element)),
        getAlignment(element));
    parts.push_back(convert(builder, splat(builder, scalar, window.lanes.width),
                            getPartType(element)));
  }
  return parts;
}

/// Loads the first `count` elements of a vector of 8-bit or 16-bit integers, at
/// least one. Under a mask, LLVM would take a branch for each. So this masks
/// whole words, and builds the next word from elements that are known to exist.
/// The spare lanes of that word may repeat the last element.
static Value loadByWords(KernelBuilder &builder, VectorType type, Value address,
                         Extent count) {
  Type element = type.getElementType(), word = builder.getI32Type();
  int64_t bytes = getElementBytes(element),
          perWord = getElementBytes(word) / bytes,
          width = type.getNumElements() / perWord;
  Extent whole = builder.let(count / perWord);
  Value rest = builder.getConstant(builder.getZeroAttr(word));
  for (int64_t index : llvm::seq(perWord - 1)) {
    Extent place = builder.let(minOf(whole * perWord + index, count - 1));
    Value part = arith::ExtUIOp::create(
        builder, word,
        LLVM::LoadOp::create(builder, element,
                             builder.getAddress(address, place * bytes),
                             bytes));
    Value shift = builder.getConstant(
        builder.getIntegerAttr(word, index * bytes * CHAR_BIT));
    rest = arith::OrIOp::create(builder, rest,
                                arith::ShLIOp::create(builder, part, shift));
  }
  Value lanes = builder.getConstant(builder.getI32VectorAttr(
      llvm::to_vector(llvm::seq(static_cast<int32_t>(width)))));
  Value next =
      splat(builder,
            arith::IndexCastOp::create(builder, word, builder.getIndex(whole))
                .getResult(),
            width);
  auto compare = [&](arith::CmpIPredicate order) {
    return arith::CmpIOp::create(builder, order, lanes, next);
  };
  Value words = LLVM::MaskedLoadOp::create(
      builder, lanes.getType(), address, compare(arith::CmpIPredicate::slt),
      builder.getConstant(builder.getZeroAttr(lanes.getType())), bytes);
  return LLVM::BitcastOp::create(
      builder, type,
      arith::SelectOp::create(builder, compare(arith::CmpIPredicate::eq),
                              splat(builder, rest, width), words));
}

/// Loads `span` successive elements from the window's position, and shuffles
/// them so that lane `i` holds the one at `offsets[i]`.
static Parts loadSpan(KernelBuilder &builder, const Operand &operand,
                      const Window &window, Extent span,
                      const AxisSizes &offsets) {
  Type element = operand.getElementType();
  int64_t width = window.lanes.width, numParts = getNumParts(element);
  int64_t length = roundUp(*llvm::max_element(offsets) + 1, width) * numParts;
  auto type = VectorType::get(length, getStoredType(element));
  Value address = getAddress(builder, operand, window), all;
  int64_t count = (span * numParts).getConstant().value_or(0);
  bool lacksMasks = getAlignment(element) < sizeof(int32_t) &&
                    !builder.getMachine().registers.hasCheapMasks;
  // Below two words, the branches cost no more.
  int64_t bytes = length * getAlignment(element);
  if (lacksMasks && !span.getConstant() && llvm::isPowerOf2_64(bytes) &&
      bytes >= 2 * static_cast<int64_t>(sizeof(int32_t))) {
    all = loadByWords(builder, type, address,
                      builder.let(minOf(span * numParts, length), 1));
  } else if (lacksMasks && 0 < count && count < length) {
    // LLVM would load such narrow elements under a mask one by one.
    auto shorter = VectorType::get(count, type.getElementType());
    all = shuffle(
        builder,
        LLVM::LoadOp::create(builder, shorter, address, getAlignment(element)),
        builder.getConstant(builder.getZeroAttr(shorter)), length,
        [&](int64_t lane) { return std::min(lane, count); });
  } else if (Value mask = getMask(builder, length, span * numParts)) {
    all = LLVM::MaskedLoadOp::create(
        builder, type, address, mask,
        builder.getConstant(builder.getZeroAttr(type)), getAlignment(element));
  } else {
    all = LLVM::LoadOp::create(builder, type, address, getAlignment(element));
  }

  Parts parts;
  for (int64_t part = 0; part < numParts; ++part) {
    Value stored = all;
    if (numParts > 1 ||
        !llvm::equal(offsets, llvm::seq<int64_t>(llvm::size(offsets))))
      stored = pickElements(
          builder, all,
          llvm::map_to_vector(llvm::seq(width), [&](int64_t lane) {
            return offsets[lane < llvm::size(offsets) ? lane : 0] * numParts +
                   part;
          }));
    parts.push_back(convert(builder, stored, getPartType(element)));
  }
  return parts;
}

Parts codegen::load(KernelBuilder &builder, const Operand &operand,
                    const Window &window) {
  const Lanes &lanes = window.lanes;
  if (!operand.buffer)
    return {loadPositions(builder, operand, window, builder.getIndexType())};

  Extent stride = operand.strides[lanes.axis];
  switch (getAccess(operand, lanes)) {
  case Access::Uniform:
    return loadUniform(builder, operand, window);
  case Access::Contiguous:
  case Access::Shuffled: {
    AxisSizes offsets = lanes.getOffsets(operand).value_or(AxisSizes());
    int64_t groupSpan =
        *llvm::max_element(ArrayRef(offsets).take_front(lanes.getGroup())) + 1;
    return loadSpan(builder, operand, window,
                    (window.count - 1) * stride + groupSpan, offsets);
  }
  case Access::UniformOrContiguous: {
    Parts parts =
        loadSpan(builder, operand, window, (window.count - 1) * stride + 1,
                 lanes.getIndices(lanes.axis));
    Value isUniform = builder.getCondition(eq(stride, 0));
    for (Value &part : parts)
      part = arith::SelectOp::create(
          builder, isUniform,
          shuffle(builder, part, part, lanes.width, [](int64_t) { return 0; }),
          part);
    return parts;
  }
  case Access::Gathered:
    break;
  }
  return gatherFrom(builder, getAddress(builder, operand, window),
                    operand.getElementType(),
                    getDistances(builder, operand, lanes), window);
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// Stores the first `count` lanes of a vector, with one plain store for each
/// bit that is set in `count`. That is several times as fast as AVX2's masked
/// store on AMD's Zen 3.
static void storePieces(KernelBuilder &builder, Value vector, Extent count,
                        Value address, unsigned laneBytes) {
  int64_t width = cast<VectorType>(vector.getType()).getNumElements();
  count = builder.let(minOf(count, width));
  for (int64_t length = width; length > 0; length /= 2) {
    auto getPiece = [&](int64_t first) {
      return shuffle(builder, vector, vector, length,
                     [&](int64_t lane) { return first + lane; });
    };
    Extent done = count / (2 * length) * (2 * length);
    Extent isStored = le(done + length, count);
    Value piece = getPiece(0);
    builder.when(isStored, [&] {
      LLVM::StoreOp::create(builder, piece,
                            builder.getAddress(address, done * laneBytes),
                            laneBytes);
    });
    if (length < width)
      vector = arith::SelectOp::create(builder, builder.getCondition(isStored),
                                       getPiece(length), piece);
  }
}

void codegen::store(KernelBuilder &builder, const Operand &operand,
                    const Window &window, const Parts &parts) {
  const Lanes &lanes = window.lanes;
  Type element = operand.getElementType();
  Value address = getAddress(builder, operand, window);
  Parts stored;
  for (Value part : parts)
    stored.push_back(convert(builder, part, getStoredType(element)));

  Access access = getAccess(operand, lanes);
  if (access != Access::Contiguous && access != Access::Uniform) {
    Value offsets = getDistances(builder, operand, lanes);
    for (auto [index, part] : llvm::enumerate(stored))
      LLVM::masked_scatter::create(
          builder, part,
          getPointers(builder, address, element, offsets,
                      static_cast<int64_t>(index)),
          getExplicitMask(builder, window), getAlignment(element));
    return;
  }

  int64_t numParts = llvm::size(parts), length = lanes.width * numParts;
  Value all = stored.front();
  if (numParts > 1)
    all = shuffle(builder, stored[0], stored[1], length, [&](int64_t lane) {
      return lane / 2 + lane % 2 * lanes.width;
    });
  Extent count = access == Access::Uniform ? builder.constant(1)
                                           : window.count * lanes.getGroup();
  count = count * numParts;
  if (count.getConstant() >= length)
    LLVM::StoreOp::create(builder, all, address, getAlignment(element));
  else if (builder.getMachine().registers.hasCheapMasks)
    LLVM::MaskedStoreOp::create(builder, all, address,
                                getMask(builder, length, count),
                                getAlignment(element));
  else
    storePieces(builder, all, count, address, getAlignment(element));
}

void codegen::prefetch(KernelBuilder &builder, const Operand &operand,
                       const Window &window, CacheLevel nearest) {
  prefetch(builder, getAddress(builder, operand, window), nearest);
}

void codegen::prefetch(KernelBuilder &builder, Value address,
                       CacheLevel nearest) {
  // These are the codes of `llvm.prefetch` for a read and for the data cache. A
  // locality of 3 asks for the first-level cache, and 2 for the second.
  constexpr uint32_t kToRead = 0, kData = 1;
  uint32_t locality = nearest == CacheLevel::First ? 3 : 2;
  LLVM::Prefetch::create(builder, address, kToRead, locality, kData);
}
