//===- ContractionProgram.cpp - Code for one contraction ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/ContractionProgram.h"
#include "Compiler/Session.h"
#include "Conversion/EntryChecks.h"
#include "Dialect/Ein/Scalars.h"
#include "Dialect/EinRT/EinRTOps.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ein;

namespace {
class ContractionBuilder {
public:
  ContractionBuilder(const Contraction &contraction, MLIRContext *context)
      : contraction(contraction),
        builder(NameLoc::get(StringAttr::get(context, "einsum")), context) {}

  func::FuncOp build(StringRef name);

private:
  RankedTensorType getTensorType(const StridedTensor &tensor, Element element);
  Value addArgument(Type type) {
    return body->addArgument(type, builder.getLoc());
  }
  /// Adds an argument for the flat range of memory that a tensor spans, and
  /// returns the tensor as a strided view of it.
  Value addView(const StridedTensor &tensor);
  Value mapElements(ValueRange inputs, Element result,
                    function_ref<Value(ValueRange)> compute);
  /// Converts an element from its type in memory to `computed`, by way of the
  /// contraction's own type.
  Value read(Value scalar, Element stored);
  Value finish(Value sums);

  const Contraction &contraction;
  ImplicitLocOpBuilder builder;
  Block *body = nullptr;
  /// The type that the einsum op has.
  Element computed = Element::F32;
};
} // namespace

RankedTensorType ContractionBuilder::getTensorType(const StridedTensor &tensor,
                                                   Element element) {
  return RankedTensorType::get(
      llvm::map_to_vector(
          tensor.axes,
          [&](auto axis) { return contraction.extents[axis.label]; }),
      getType(builder.getContext(), element));
}

Value ContractionBuilder::addView(const StridedTensor &tensor) {
  auto getIndex = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  RankedTensorType type = getTensorType(tensor, tensor.element);
  auto [lowest, highest] = tensor.getSpan(contraction.extents);
  return einrt::ViewOp::create(
      builder, type, addArgument(type.clone({highest - lowest + 1})),
      llvm::map_to_vector(type.getShape(), getIndex), getIndex(-lowest),
      llvm::map_to_vector(tensor.axes,
                          [&](auto axis) { return getIndex(axis.stride); }));
}

Value ContractionBuilder::mapElements(ValueRange inputs, Element result,
                                      function_ref<Value(ValueRange)> compute) {
  auto type = cast<RankedTensorType>(inputs.front().getType());
  Value empty = tensor::EmptyOp::create(builder, type.getShape(),
                                        getType(builder.getContext(), result));
  return linalg::GenericOp::create(
             builder, empty.getType(), inputs, empty,
             SmallVector<AffineMap>(
                 inputs.size() + 1,
                 builder.getMultiDimIdentityMap(type.getRank())),
             SmallVector<utils::IteratorType>(type.getRank(),
                                              utils::IteratorType::parallel),
             [&](OpBuilder &, Location, ValueRange scalars) {
               linalg::YieldOp::create(builder, compute(scalars));
             })
      .getResult(0);
}

Value ContractionBuilder::read(Value scalar, Element stored) {
  return convertScalar(
      builder, convertScalar(builder, scalar, stored, contraction.element),
      contraction.element, computed);
}

/// Scales the sums and converts them, which becomes the kernel's epilogue.
Value ContractionBuilder::finish(Value sums) {
  Element stored = contraction.result.element;
  if (contraction.scaling == Scaling::None &&
      getInfo(stored).signless == getInfo(computed).signless)
    return sums;
  Type type = getType(builder.getContext(), computed);
  SmallVector<Value> inputs{sums};
  Value alpha, beta;
  if (contraction.scaling != Scaling::None)
    alpha = addArgument(type);
  if (contraction.scaling == Scaling::AlphaBeta) {
    beta = addArgument(type);
    inputs.push_back(addView(contraction.result));
  }
  return mapElements(inputs, stored, [&](ValueRange scalars) {
    auto scale = [&](Value factor, Value scaled) {
      return factor && contraction.semiring == Semiring::PlusTimes
                 ? multiplyScalars(builder, factor, scaled)
                 : scaled;
    };
    Value value = scale(alpha, scalars[0]);
    if (beta)
      value = addScalars(builder, value, scale(beta, read(scalars[1], stored)),
                         contraction.semiring);
    return convertScalar(
        builder, convertScalar(builder, value, computed, contraction.element),
        contraction.element, stored);
  });
}

func::FuncOp ContractionBuilder::build(StringRef name) {
  // Compute 16-bit floats in `f32` here, so that they are scaled before they
  // are rounded, as on the prebuilt kernels.
  computed = contraction.element;
  if (getInfo(computed).computed == Element::F32 &&
      contraction.scaling != Scaling::None)
    computed = Element::F32;

  auto function =
      func::FuncOp::create(builder, name, builder.getFunctionType({}, {}));
  body = function.addEntryBlock();
  builder.setInsertionPointToStart(body);
  // Labels count from 0 here, but `Equation::str` reads those as characters.
  // Negate them, so that it picks unused letters.
  auto getTerm = [](const StridedTensor &tensor) {
    Labels labels = tensor.getLabels();
    for (Label &label : labels)
      label = -1 - label;
    return labels;
  };
  Equation equation{{}, getTerm(contraction.result)};
  SmallVector<Value> inputs;
  for (const StridedTensor &operand : contraction.operands) {
    equation.inputs.push_back(getTerm(operand));
    Value &input = inputs.emplace_back(addView(operand));
    if (getInfo(operand.element).signless != getInfo(computed).signless)
      input = mapElements(input, computed, [&](ValueRange scalars) {
        return read(scalars[0], operand.element);
      });
  }

  auto einsum =
      EinsumOp::create(builder, equation, inputs, contraction.semiring);
  einsum.getResult().setType(getTensorType(contraction.result, computed));
  if (inputs.size() > 2)
    einsum.setPathAttr(builder.getArrayAttr(
        llvm::map_to_vector(toNumPyPath(contraction.order.path),
                            [&](ArrayRef<int64_t> step) -> Attribute {
                              return builder.getDenseI64ArrayAttr(step);
                            })));
  Value result = finish(einsum);
  func::ReturnOp::create(builder, result);
  function.setType(
      builder.getFunctionType(body->getArgumentTypes(), result.getType()));
  return function;
}

/// Makes the ops that write the result's buffer use the strides of `tensor`.
/// This has to wait for bufferization, since a tensor that an entry point
/// returns is row-major.
static LogicalResult setStrides(Value buffer, const StridedTensor &tensor) {
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<OpOperand *> writes;
  for (SmallVector<Value> views{buffer}; !views.empty();) {
    for (OpOperand &use : views.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isa<linalg::LinalgOp>(user))
        writes.push_back(&use);
      else if (isa<memref::ReinterpretCastOp, memref::CastOp>(user) &&
               user->getResult(0).getType() == type)
        views.push_back(user->getResult(0));
      else
        return user->emitOpError("cannot write a result with gaps");
    }
  }
  auto strides =
      llvm::map_to_vector(tensor.axes, [](auto axis) { return axis.stride; });
  auto builder = OpBuilder::atBlockBegin(buffer.getParentBlock());
  Value strided = memref::ReinterpretCastOp::create(
      builder, buffer.getLoc(),
      MemRefType::Builder(type).setLayout(
          builder.getAttr<StridedLayoutAttr>(0, strides)),
      buffer, /*offset=*/0, type.getShape(), strides);
  for (OpOperand *write : writes)
    write->set(strided);
  return success();
}

llvm::Expected<Artifact>
ein::compileContraction(const Contraction &contraction,
                        const CompileOptions &options) {
  Session session;
  session.context
      .loadDialect<arith::ArithDialect, complex::ComplexDialect, EinDialect,
                   einrt::EinRTDialect, func::FuncDialect,
                   linalg::LinalgDialect, tensor::TensorDialect>();
  func::FuncOp entry =
      ContractionBuilder(contraction, &session.context).build("einsum");
  session.module = ModuleOp::create(entry.getLoc());
  session.adopt(entry, options);
  auto editBuffers = [&] {
    // Only the runtime knows which addresses strided tensors take.
    session.getEntry()->setAttr(kUncheckedOverlapAttrName,
                                UnitAttr::get(&session.context));
    return contraction.result.isDense(contraction.extents)
               ? success()
               : setStrides(session.getEntry().getArguments().back(),
                            contraction.result);
  };
  if (failed(session.plan(editBuffers)))
    return session.takeError();
  return session.emit(Threads::Imported);
}
