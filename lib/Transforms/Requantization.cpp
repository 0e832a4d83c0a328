//===- Requantization.cpp - Rounding results back to bytes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Requantization.h"
#include "Dequantization.h"
#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Transforms/Rearrangements.h"
#include "Transforms/Utils.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
/// The bytes `clamp(roundeven(x / scale) + zero)` of a tensor `x` of `f32`,
/// where the clamp has the range of the bytes.
struct Quantizer {
  Value input, result;
  float scale, zero;
  bool isUnsigned;

  float getLeast() const { return isUnsigned ? 0 : INT8_MIN; }
  float getMost() const { return isUnsigned ? UINT8_MAX : INT8_MAX; }
  /// Builds all the ops after the division.
  Value buildRounding(ImplicitLocOpBuilder &builder, Value quotient) const;
  void replace(ImplicitLocOpBuilder &builder, Value bytes) const {
    Value old = result;
    old.replaceAllUsesWith(
        castTensor(builder, builder.getLoc(), bytes, old.getType()));
  }
};
} // namespace

/// The constant that fills a tensor of `f32`, if there is one.
static std::optional<float> matchNumber(Value tensor) {
  Value source = skipRearrangements(tensor);
  if (auto fill = source.getDefiningOp<linalg::FillOp>())
    source = fill.value();
  APFloat number(0.0f);
  if (!getElementTypeOrSelf(source).isF32() ||
      !matchPattern(source, m_ConstantFloat(&number)))
    return std::nullopt;
  return number.convertToFloat();
}

/// If an op of this kind combines a tensor with a constant to give `x`, sets
/// `x` to that tensor and returns the constant.
template <typename Op>
static std::optional<float> peel(Value &x) {
  auto op = x.getDefiningOp<Op>();
  std::optional<float> number = op ? matchNumber(op.getRhs()) : std::nullopt;
  if (number)
    x = op.getLhs();
  return number;
}

static std::optional<Quantizer> matchQuantizer(arith::TruncIOp op) {
  // Scales within these bounds leave all products and quotients with bytes far
  // from overflow and underflow.
  constexpr float kLeastScale = 0x1p-60f, kMostScale = 0x1p60f;
  auto conversion = op.getIn().getDefiningOp<arith::FPToSIOp>();
  if (!conversion || !isa<RankedTensorType>(op.getType()) ||
      !getElementTypeOrSelf(op.getType()).isInteger(8))
    return std::nullopt;
  Value x = conversion.getIn();
  std::optional<float> most = peel<arith::MinNumFOp>(x),
                       least = peel<arith::MaxNumFOp>(x);
  float zero = peel<arith::AddFOp>(x).value_or(0);
  auto rounding = x.getDefiningOp<math::RoundEvenOp>();
  auto division =
      rounding ? rounding.getOperand().getDefiningOp<arith::DivFOp>() : nullptr;
  if (!division)
    return std::nullopt;
  Quantizer q{division.getLhs(), op, matchNumber(division.getRhs()).value_or(0),
              zero, least == 0.0f};
  if (least == q.getLeast() && most == q.getMost() && *least <= zero &&
      zero <= *most && zero == std::trunc(zero) && kLeastScale <= q.scale &&
      q.scale <= kMostScale)
    return q;
  return std::nullopt;
}

/// Rewrites the quantizers in order, each with a builder that inserts there.
static void forEachQuantizer(
    Operation *root,
    function_ref<void(ImplicitLocOpBuilder &, const Quantizer &)> rewrite) {
  SmallVector<arith::TruncIOp> ops;
  root->walk([&](arith::TruncIOp op) { ops.push_back(op); });
  for (arith::TruncIOp op : ops) {
    if (std::optional<Quantizer> q = matchQuantizer(op)) {
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      rewrite(builder, *q);
    }
  }
  eraseDeadOps(root);
}

/// Applies an elementwise op to a tensor and a constant.
template <typename Op>
static Value combine(ImplicitLocOpBuilder &builder, Value x, float number) {
  RankedTensorType type = getTensorType(x);
  Value other = arith::ConstantOp::create(
      builder, DenseElementsAttr::get(type.hasStaticShape()
                                          ? type
                                          : type.clone(ArrayRef<int64_t>()),
                                      number));
  if (!type.hasStaticShape())
    other = BroadcastOp::create(
        builder, other, tensor::getMixedSizes(builder, builder.getLoc(), x));
  return Op::create(builder, x,
                    castTensor(builder, builder.getLoc(), other, type));
}

Value Quantizer::buildRounding(ImplicitLocOpBuilder &builder,
                               Value quotient) const {
  Value y = math::RoundEvenOp::create(builder, quotient);
  if (zero != 0)
    y = combine<arith::AddFOp>(builder, y, zero);
  y = combine<arith::MaxNumFOp>(builder, y, getLeast());
  y = combine<arith::MinNumFOp>(builder, y, getMost());
  RankedTensorType type = getTensorType(y);
  y = arith::FPToSIOp::create(builder, type.clone(builder.getI32Type()), y);
  return arith::TruncIOp::create(builder, type.clone(builder.getI8Type()), y);
}

/// Whether at most one op reads the elements of a tensor.
static bool hasOneReader(Value tensor) {
  return llvm::count_if(tensor.getUsers(), [](Operation *user) {
           return !isa<tensor::DimOp>(user);
         }) <= 1;
}

//===----------------------------------------------------------------------===//
// Moving bytes
//===----------------------------------------------------------------------===//

/// Builds the bytes of a tensor that one constant fills, or gives null.
static Value quantizeFilled(ImplicitLocOpBuilder &builder, const Quantizer &q,
                            Value filled) {
  std::optional<float> number = matchNumber(filled);
  if (!number || std::isnan(*number))
    return {};
  float rounded = std::clamp(std::nearbyint(*number / q.scale) + q.zero,
                             q.getLeast(), q.getMost());
  return buildFilledLike(
      builder, filled,
      arith::ConstantIntOp::create(builder, builder.getI8Type(),
                                   static_cast<int8_t>(std::lround(rounded))));
}

/// Whether an op takes maxima of the elements of its first input, and reads no
/// other.
static bool takesMaxima(linalg::GenericOp op) {
  Block &body = *op.getBlock();
  Operation &first = body.front();
  return op.getNumDpsInputs() > 0 && op.getNumDpsInits() == 1 &&
         body.getOperations().size() == 2 &&
         isa<arith::MaximumFOp, arith::MaxNumFOp>(first) &&
         llvm::is_contained(first.getOperands(), body.getArgument(0)) &&
         llvm::is_contained(first.getOperands(), body.getArguments().back()) &&
         body.back().getOperand(0) == first.getResult(0);
}

/// Repeats such an op on bytes.
static Value takeMaxima(ImplicitLocOpBuilder &builder, linalg::GenericOp op,
                        Value bytes, Value start, bool isUnsigned) {
  SmallVector<Value> inputs = op.getInputs();
  inputs.front() = bytes;
  auto buildBody = [&](OpBuilder &inner, Location loc, ValueRange elements) {
    Value most = arith::getReductionOp(
        isUnsigned ? arith::AtomicRMWKind::maxu : arith::AtomicRMWKind::maxs,
        inner, loc, elements.back(), elements.front());
    linalg::YieldOp::create(inner, loc, most);
  };
  return linalg::GenericOp::create(builder, op.getLoc(), start.getType(),
                                   inputs, start, op.getIndexingMapsArray(),
                                   op.getIteratorTypesArray(), buildBody)
      .getResult(0);
}

/// Gives the quantized form of a tensor whose elements are picked from bytes
/// that have the quantizer's scale and zero point, or else null. It adds pure
/// ops even then.
static Value findBytes(ImplicitLocOpBuilder &builder, const Quantizer &q,
                       Value x, int depth = 0) {
  Operation *op = x.getDefiningOp();
  if (!op || depth == kMaxTracedOps)
    return {};
  auto findInInput = [&] {
    return findBytes(builder, q, op->getOperand(0), depth + 1);
  };
  if (isRearrangement(op) || isa<tensor::ExtractSliceOp>(op)) {
    Value bytes = findInInput();
    return bytes ? repeatView(builder, op, bytes) : Value();
  }
  if (auto padding = dyn_cast<tensor::InsertSliceOp>(op)) {
    Value bytes = findInInput(),
          filled = quantizeFilled(builder, q, padding.getDest());
    return bytes && filled
               ? tensor::InsertSliceOp::create(
                     builder, bytes, filled, padding.getMixedOffsets(),
                     padding.getMixedSizes(), padding.getMixedStrides())
               : Value();
  }
  // Quantizing keeps the order of numbers, and so commutes with a maximum.
  if (auto pool = dyn_cast<linalg::GenericOp>(op); pool && takesMaxima(pool)) {
    Value bytes = findInInput(),
          start = quantizeFilled(builder, q, pool.getOutputs()[0]);
    return bytes && start
               ? takeMaxima(builder, pool, bytes, start, q.isUnsigned)
               : Value();
  }
  if (peel<arith::MulFOp>(x) != q.scale ||
      peel<arith::SubFOp>(x).value_or(0) != q.zero ||
      matchByteConversion(x.getDefiningOp()) != q.isUnsigned)
    return {};
  return x.getDefiningOp()->getOperand(0);
}

/// Quantizes the parts of a concatenation and joins their bytes. It gives null
/// for any other tensor.
static Value quantizeParts(ImplicitLocOpBuilder &builder, const Quantizer &q,
                           Value x) {
  SmallVector<Operation *> views;
  for (; isRearrangement(x.getDefiningOp()) && hasOneReader(x);
       x = views.back()->getOperand(0))
    views.push_back(x.getDefiningOp());
  auto concat = x.getDefiningOp<tensor::ConcatOp>();
  if (!concat || !hasOneReader(x))
    return {};
  SmallVector<Value> parts;
  for (Value part : concat.getInputs()) {
    // A cast in the middle would keep the elementwise ops from fusing.
    RankedTensorType type = getTensorType(part).clone(builder.getI8Type());
    if (auto cast = part.getDefiningOp<tensor::CastOp>(); isRearrangement(cast))
      part = cast.getSource();
    Value bytes = findBytes(builder, q, part);
    if (!bytes)
      bytes = q.buildRounding(builder,
                              combine<arith::DivFOp>(builder, part, q.scale));
    parts.push_back(castTensor(builder, builder.getLoc(), bytes, type));
  }
  Value bytes = tensor::ConcatOp::create(
      builder, concat.getLoc(), concat.getType().clone(builder.getI8Type()),
      concat.getDim(), parts);
  for (Operation *view : llvm::reverse(views))
    bytes = repeatView(builder, view, bytes);
  return bytes;
}

void ein::moveBytes(Operation *root) {
  forEachQuantizer(root, [](ImplicitLocOpBuilder &builder, const Quantizer &q) {
    Value bytes = findBytes(builder, q, q.input);
    if (bytes || (bytes = quantizeParts(builder, q, q.input)))
      q.replace(builder, bytes);
  });
}

//===----------------------------------------------------------------------===//
// Merging scales
//===----------------------------------------------------------------------===//

/// Whether a tensor is a constant, or repeats one of a static shape, so that it
/// is cheap to divide.
static bool isParameter(Value tensor) {
  Value source = skipRearrangements(tensor);
  RankedTensorType own = getTensorType(source), whole = getTensorType(tensor);
  return matchPattern(source, m_Constant()) ||
         (own.hasStaticShape() &&
          (!whole.hasStaticShape() ||
           own.getNumElements() < whole.getNumElements()));
}

/// Whether a tensor holds converted integers, less any zero point.
static bool holdsIntegers(Value tensor) {
  if (auto distances = tensor.getDefiningOp<arith::SubFOp>())
    tensor = distances.getLhs();
  return isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(
      tensor.getDefiningOp());
}

static Value divideParameter(ImplicitLocOpBuilder &builder, Value parameter,
                             float scale) {
  SmallVector<Operation *> views;
  for (; isRearrangement(parameter.getDefiningOp());
       parameter = views.back()->getOperand(0))
    views.push_back(parameter.getDefiningOp());
  Value quotient = combine<arith::DivFOp>(builder, parameter, scale);
  for (Operation *view : llvm::reverse(views))
    quotient = repeatView(builder, view, quotient);
  return quotient;
}

/// Builds `x / scale` by dividing only parameters, if `x` is a sum of those and
/// of scaled integers, which may be clipped. Else it gives null, and may have
/// added pure ops.
static Value divideTerms(ImplicitLocOpBuilder &builder, Value x, float scale,
                         int depth = 0) {
  if (depth > 0 && isParameter(x))
    return divideParameter(builder, x, scale);
  Operation *op = x.getDefiningOp();
  if (!op || depth == kMaxTracedOps || (!hasOneReader(x) && !comesFromBytes(x)))
    return {};
  auto divide = [&](unsigned operand) {
    return divideTerms(builder, op->getOperand(operand), scale, depth + 1);
  };
  if (isRearrangement(op)) {
    Value input = divide(0);
    return input ? repeatView(builder, op, input) : Value();
  }
  Value lhs, rhs;
  if (isa<arith::AddFOp, arith::SubFOp, arith::MaximumFOp, arith::MinimumFOp>(
          op)) {
    if ((lhs = divide(0)))
      rhs = divide(1);
  } else if (isa<arith::MulFOp>(op) && holdsIntegers(op->getOperand(0)) &&
             isParameter(op->getOperand(1))) {
    lhs = op->getOperand(0);
    rhs = divideParameter(builder, op->getOperand(1), scale);
  }
  if (!rhs)
    return {};
  // The flag lets a product and a sum become one instruction.
  auto copy = cast<arith::ArithFastMathInterface>(builder.clone(*op));
  copy->setOperands({lhs, rhs});
  copy->setAttr(copy.getFastMathAttrName(),
                builder.getAttr<arith::FastMathFlagsAttr>(
                    arith::FastMathFlags::contract));
  return copy->getResult(0);
}

void ein::mergeScales(Operation *root) {
  forEachQuantizer(root, [](ImplicitLocOpBuilder &builder, const Quantizer &q) {
    if (Value quotient = divideTerms(builder, q.input, q.scale))
      q.replace(builder, q.buildRounding(builder, quotient));
  });
}
