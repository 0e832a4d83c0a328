//===- EinOps.td - The ein dialect ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_EINOPS_TD
#define EINC_DIALECT_EIN_EINOPS_TD

include "Dialect/Ein/EinInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ein_Dialect : Dialect {
  let name = "ein";
  let cppNamespace = "::mlir::ein";
  let summary = "Reshapes, views and Einstein summation on builtin tensors";
  let description = [{
    The ops have value semantics and NumPy's meaning. A declared result type may
    be vaguer than the inferred one, down to unranked. One that contradicts it
    is an error, and one that is sharper is checked at run time.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "complex::ComplexDialect", "math::MathDialect",
    "tensor::TensorDialect"
  ];
  let hasConstantMaterializer = 1;
  let hasCanonicalizer = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = [{
    /// Reads `#ein.equation<"ij">`, which older files hold, as the string "ij".
    Attribute parseAttribute(DialectAsmParser &parser, Type type) const override;

    /// Typical extents of a function's argument, which guide cost models.
    static constexpr ::llvm::StringLiteral kSizeHintAttrName = "ein.size_hint";
    /// Marks a `tensor.extract` whose indices need no check.
    static constexpr ::llvm::StringLiteral kInBoundsAttrName = "ein.in_bounds";
  }];
}

def Ein_Element : Type<CPred<"::mlir::ein::isEinElement($_self)">, "element">;

def Ein_Tensor : TensorOf<[Ein_Element]> {
  let summary = "tensor of i1, i8 to i64, f16, bf16, f32, f64, or complex f32 or f64";
}

def Ein_ListTensor : ConfinedType<1DTensorOf<[I32, I64, Index]>, [HasStaticShapePred],
    "1D tensor of i32, i64 or index with a static length", "::mlir::RankedTensorType">;

// An op defines `inferShape`. Its verifier, its type inference, the reification
// of its shape and its speculatability are all derived from that rule.
class Ein_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ein_Dialect, mnemonic, traits # [
        NoMemoryEffect, InferTypeOpAdaptorWithIsCompatible,
        DeclareOpInterfaceMethods<ConditionallySpeculatable>,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                  ["reifyResultShapes"]>,
        DeclareOpInterfaceMethods<ShapeRuleOpInterface>]> {
  let results = (outs Ein_Tensor:$result);
  let hasVerifier = 1;

  code commonDeclaration = [{
    /// Returns the result's shape, and states the op's preconditions to the
    /// context. Returns nothing if the rank is unknown or the op is invalid.
    static std::optional<Shape> inferShape(ShapeContext &context, Adaptor op);
    /// Accepts any declared type, since `verify` checks it by the shape rule.
    static LogicalResult refineReturnTypes(
        MLIRContext *, std::optional<Location>, ValueRange, DictionaryAttr,
        OpaqueProperties, RegionRange, SmallVectorImpl<Type> &) {
      return success();
    }
  }];
  code commonDefinition = [{
    void $cppClass::applyShapeRule(ShapeContext &context) {
      detail::defineResult(context, *this, inferShape(context, Adaptor(*this)));
    }
    LogicalResult $cppClass::verify() { return detail::verifyByRule(*this); }
    Speculation::Speculatability $cppClass::getSpeculatability() {
      return detail::getSpeculatabilityByRule(*this);
    }
    LogicalResult $cppClass::reifyResultShapes(
        OpBuilder &builder, ReifiedRankedShapedTypeDims &shapes) {
      return detail::reifyByRule(builder, *this, shapes);
    }
    LogicalResult $cppClass::inferReturnTypes(
        MLIRContext *, std::optional<Location> loc, Adaptor op,
        SmallVectorImpl<Type> &types) {
      ShapeContext context;
      return detail::inferType(context, inferShape(context, op),
                               op.getOperands(), loc, types);
    }
    bool $cppClass::isCompatibleReturnTypes(TypeRange lhs, TypeRange rhs) {
      return succeeded(verifyCompatibleShapes(lhs, rhs));
    }
  }];
  let extraClassDeclaration = commonDeclaration;
  let extraClassDefinition = commonDefinition;
}

class Ein_ViewOp<string mnemonic, list<Trait> traits = []>
    : Ein_Op<mnemonic,
             traits # [DeclareOpInterfaceMethods<StridedViewOpInterface>]> {
  let hasFolder = 1;
  code viewDefinition = commonDefinition # [{
    OpFoldResult $cppClass::fold(FoldAdaptor op) {
      return detail::foldView(*this, op.getInput());
    }
  }];
  let extraClassDefinition = viewDefinition;
}

// A view with integers, given after `keyword` as a list or as a tensor.
class Ein_ListOp<string mnemonic, string keyword, list<Trait> traits = []>
    : Ein_ViewOp<mnemonic, traits # [
        AttrSizedOperandSegments,
        DeclareOpInterfaceMethods<IntegerListOpInterface>]> {
  let arguments = (ins Ein_Tensor:$input,
                       Variadic<Index>:$dynamic_entries,
                       Optional<Ein_ListTensor>:$entry_tensor,
                       OptionalAttr<DenseI64ArrayAttr>:$static_entries);
  let hasCustomAssemblyFormat = 1;
  let builders = [
    OpBuilder<(ins "Value":$input, "ArrayRef<OpFoldResult>":$entries), [{
      auto [constants, values] = decomposeMixedValues(entries);
      build($_builder, $_state, input, values, Value(),
            $_builder.getDenseI64ArrayAttr(constants));
    }]>,
    OpBuilder<(ins "Value":$input, "ArrayRef<int64_t>":$entries), [{
      build($_builder, $_state, input, ValueRange(), Value(),
            $_builder.getDenseI64ArrayAttr(entries));
    }]>
  ];
  let extraClassDefinition = viewDefinition # [{
    ParseResult $cppClass::parse(OpAsmParser &parser, OperationState &state) {
      auto &properties = state.getOrAddProperties<Properties>();
      return detail::parseListOp(parser, state, "}] # keyword # [{",
                                 properties.static_entries,
                                 properties.operandSegmentSizes);
    }
    void $cppClass::print(OpAsmPrinter &printer) {
      detail::printListOp(printer, *this, "}] # keyword # [{",
                          getStaticEntriesAttr(), getDynamicEntries(),
                          getEntryTensor());
    }
  }];
}

def Ein_ReshapeOp : Ein_ListOp<"reshape", "to", [Reshaping]> {
  let summary = "Gives the elements another shape, in row-major order";
  let description = [{
    At most one entry is -1, also when it arrives at run time; it is inferred.
    0 is a literal extent. These are errors: an entry below -1, element counts
    that differ, a -1 that does not divide or stands beside a zero extent, and a
    product that overflows.

    ```mlir
    %y = ein.reshape %x to [%b, -1, 64] : (tensor<?x?x768xf32>) -> tensor<?x?x64xf32>
    %y = ein.reshape %x to %shape : (tensor<?x768xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    ```
  }];
}

def Ein_SqueezeOp : Ein_ListOp<"squeeze", "axes", [Reshaping]> {
  let summary = "Removes axes of extent 1";
  let description = [{
    Axes index the input, may be negative, and must be distinct, in range and of
    extent 1. With no `axes`, every axis of extent 1 goes, and all extents must
    be static after inference and specialization.

    ```mlir
    %y = ein.squeeze %x : (tensor<1x4x1xf32>) -> tensor<4xf32>
    %y = ein.squeeze %x axes [0, -1] : (tensor<1x4x1xf32>) -> tensor<4xf32>
    %y = ein.squeeze %x axes %axes : (tensor<1x4x1xf32>, tensor<1xi32>) -> tensor<?x?xf32>
    ```
  }];
}

def Ein_UnsqueezeOp : Ein_ListOp<"unsqueeze", "axes", [Reshaping]> {
  let summary = "Inserts axes of extent 1";
  let description = [{
    Axes index the result, in any order, may be negative, and must be distinct
    and in range.

    ```mlir
    %y = ein.unsqueeze %x axes [0, -1] : (tensor<4xf32>) -> tensor<1x4x1xf32>
    %y = ein.unsqueeze %x axes %axes : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x?x?xf32>
    ```
  }];
}

def Ein_BroadcastOp : Ein_ListOp<"broadcast", "to", [IdentityOnVectors]> {
  let summary = "Repeats a tensor along new leading axes and axes of extent 1";
  let description = [{
    As `numpy.broadcast_to`. An extent of 1 stretches also when it is dynamic.

    ```mlir
    %y = ein.broadcast %x to [%b, 3, 4] : (tensor<3x1xf32>) -> tensor<?x3x4xf32>
    ```
  }];
}

def Ein_TransposeOp : Ein_ViewOp<"transpose", [IdentityOnVectors]> {
  let summary = "Permutes axes";
  let description = [{
    Result axis `i` is input axis `axes[i]`, which may be negative.

    ```mlir
    %y = ein.transpose %x axes [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
    ```
  }];
  let arguments = (ins Ein_Tensor:$input, DenseI64ArrayAttr:$axes);
  let assemblyFormat = [{
    $input `axes` $axes attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = commonDeclaration # [{
    /// Returns the axes, with each negative one counted from the front.
    SmallVector<int64_t> getPermutation();
  }];
}

def Ein_ContiguousOp : Ein_Op<"contiguous", [IdentityOnVectors, ReadsAnyLayout]> {
  let summary = "The same value, stored row-major";
  let description = [{
    It never changes a result: it marks a copy. After `--ein-optimize`, each one
    that remains is one copy at run time.

    ```mlir
    %y = ein.contiguous %x : tensor<2x4x3xf32>
    ```
  }];
  let arguments = (ins Ein_Tensor:$input);
  let assemblyFormat = [{
    $input attr-dict `:` custom<SharedType>(type($input), type($result))
  }];
}

// The runtime links no MLIR, so the C++ enum is written in Support/Semiring.h.
def Ein_Semiring : I32EnumAttr<"Semiring", "the number of a semiring", [
    I32EnumAttrCase<"PlusTimes", 0, "plus_times">,
    I32EnumAttrCase<"MaxPlus", 1, "max_plus">,
    I32EnumAttrCase<"MinPlus", 2, "min_plus">,
    I32EnumAttrCase<"Log", 3, "log">,
    I32EnumAttrCase<"UnsignedMaxPlus", 4, "umax_plus">,
    I32EnumAttrCase<"UnsignedMinPlus", 5, "umin_plus">,
    I32EnumAttrCase<"Product", 6, "product">]> {
  let cppNamespace = "::mlir::ein";
  let genSpecializedAttr = 0;
  let returnType = "::mlir::ein::Semiring";
  let convertFromStorage = "static_cast<::mlir::ein::Semiring>($_self.getInt())";
  let constBuilderCall = "$_builder.getI32IntegerAttr(static_cast<int32_t>($0))";
}

def Ein_EinsumOp : Ein_Op<"einsum", [ReadsAnyLayout]> {
  let summary = "Einstein summation";
  let description = [{
    As `numpy.einsum`, on operands of one element type. An extent of 1
    broadcasts across operands, also when it is dynamic, but not inside a
    diagonal. A digit or any character outside ASCII is a label too, and an
    ellipsis missing from the output is summed. `f16` and `bf16` accumulate, and keep intermediates, in
    `f32`. Integers wrap; `i1` is or/and. Sums may be reassociated.

    A keyword before the equation names another [semiring](semirings.md).
    `max_plus`, `min_plus` and `log` add the factors of a term, and take the
    maximum, the minimum or the log-sum-exp of the terms. `umax_plus` and
    `umin_plus` compare integers as unsigned. `product` multiplies the terms of
    one operand. NaN propagates, and an empty sum is the semiring's zero.

    `path` fixes the contraction order, in NumPy's format: each step names
    positions in the list of operands, which leave it, and their contraction
    joins its end.

    ```mlir
    %y = ein.einsum "bij,bjk->bik" %a, %b : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<*xf32>
    %y = ein.einsum max_plus "ij,jk->ik" %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
    %y = ein.einsum "ij,jk,k" %a, %b, %c {path = [array<i64: 1, 2>, array<i64: 0, 1>]}
        : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins StrAttr:$equation, Variadic<Ein_Tensor>:$inputs,
      OptionalAttr<TypedArrayAttrBase<DenseI64ArrayAttr, "steps">>:$path,
      DefaultValuedAttr<Ein_Semiring, "::mlir::ein::Semiring::PlusTimes">:$semiring);
  let useCustomPropertiesEncoding = 1;
  let assemblyFormat = [{
    custom<EquationText>($semiring, $equation) $inputs attr-dict `:`
    functional-type(operands, results)
  }];
  let builders = [
    OpBuilder<(ins "const Equation &":$equation, "ValueRange":$inputs,
                   CArg<"Semiring", "Semiring::PlusTimes">:$semiring), [{
      build($_builder, $_state, equation.str(), inputs, ArrayAttr(), semiring);
    }]>
  ];
  let extraClassDeclaration = commonDeclaration # [{
    /// Returns the equation with one label for each axis. All operands must be
    /// ranked.
    Equation expandEquation();
    /// Does the same, but returns nothing if an operand is unranked.
    std::optional<Equation> parseEquation();
    static Result<ContractionPath> parsePath(ArrayAttr path, size_t numInputs);

    /// Returns the extent of each label, after broadcasting.
    static DenseMap<Label, Extent> getLabelExtents(
        ShapeContext &context, const Equation &equation, ValueRange inputs);
  }];
}

def Ein_NamedEinsumOp : Ein_Op<"named_einsum", [AttrSizedOperandSegments]> {
  let summary = "Splits, contracts, repeats and joins named axes";
  let description = [{
    The pattern is in einops' notation: names apart by spaces, groups in
    parentheses on either side, `1` and `()` for unit axes, numbers for anonymous
    ones, `...` and `(...)`. A name that the output lacks is summed. One that only
    the output has is repeated, and needs a size. One that the output repeats
    writes a diagonal.

    Sizes are constants or `index` values. A group may have one name whose size
    nothing else tells. An extent of 1 broadcasts across operands, unless its name
    has a size or is in an operand's group.

    ```mlir
    %y = ein.named_einsum "b s (h d), b t (h d) -> b h s t" %q, %k sizes [h = 8]
        : (tensor<?x?x512xf32>, tensor<?x?x512xf32>) -> tensor<?x8x?x?xf32>
    ```
  }];
  let arguments = (ins StrAttr:$pattern, Variadic<Ein_Tensor>:$inputs, StrArrayAttr:$size_names,
                       DenseI64ArrayAttr:$static_sizes, Variadic<Index>:$dynamic_sizes);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = commonDeclaration # [{
    /// The pattern's labels, and the size of each.
    struct Solution {
      GroupedEquation equation;
      std::vector<Extent> sizes;

      Shape getSizes(const Labels &labels) const {
        return llvm::map_to_vector<4>(labels, [&](Label label) { return sizes[label]; });
      }
    };
    /// Finds the size of each label. Returns nothing if an operand is unranked
    /// or the op is invalid.
    static std::optional<Solution> solve(ShapeContext &context, Adaptor op);
  }];
}

#endif // EINC_DIALECT_EIN_EINOPS_TD
