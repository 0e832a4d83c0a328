//===- EinInterfaces.td - Interfaces of the ein dialect -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EIN_EININTERFACES_TD
#define EINC_DIALECT_EIN_EININTERFACES_TD

include "mlir/IR/OpBase.td"

def ShapeRuleOpInterface : OpInterface<"ShapeRuleOpInterface"> {
  let cppNamespace = "::mlir::ein";
  let description = [{
    An op whose results' shapes, and whose preconditions, follow from its
    operands. Verification, type inference, reification, symbolic analysis and
    run-time checks all apply this one rule.
  }];
  let methods = [
    InterfaceMethod<[{
        States the op's preconditions to the context, and tells it the shapes,
        and the integer contents, of the results.
      }], "void", "applyShapeRule", (ins "::mlir::ein::ShapeContext &":$context)>
  ];
}

def StridedViewOpInterface : OpInterface<"StridedViewOpInterface"> {
  let cppNamespace = "::mlir::ein";
  let description = [{
    An op whose only result can share the buffer of its first operand.
  }];
  let methods = [
    InterfaceMethod<[{
        The result's layout, given the operand's, or nothing if strides cannot
        provably express it. The context has evaluated the op.
      }], "std::optional<::mlir::ein::Layout>", "inferLayout",
      (ins "::mlir::ein::ShapeContext &":$context,
           "const ::mlir::ein::Layout &":$source)>
  ];
}

def IntegerListOpInterface : OpInterface<"IntegerListOpInterface"> {
  let cppNamespace = "::mlir::ein";
  let description = [{
    A view that takes integers, such as a shape or axes. They are given either
    as a list of constants and `index` values, or as one tensor.
  }];
  let methods = [
    InterfaceMethod<[{
        Returns the integers as canonicalization should write them, or nothing
        if they are not known. The context has evaluated the op.
      }], "std::optional<::mlir::ein::Shape>", "getNormalEntries",
      (ins "::mlir::ein::ShapeContext &":$context)>,
    InterfaceMethod<"Returns the tensor of integers, or null if there is none.",
      "::mlir::Value", "getListTensor", (ins), [{
        return $_op.getEntryTensor();
      }]>,
    InterfaceMethod<"Returns the list, or nothing if there is none.",
      "std::optional<::llvm::SmallVector<::mlir::OpFoldResult>>", "getList",
      (ins), [{
        if (!$_op.getStaticEntries())
          return std::nullopt;
        return getMixedValues(*$_op.getStaticEntries(),
                              $_op.getDynamicEntries(), $_op.getContext());
      }]>,
    InterfaceMethod<"Replaces the op's list or tensor by this list.",
      "void", "setList", (ins "::llvm::ArrayRef<::mlir::OpFoldResult>":$list), [{
        auto [constants, values] = decomposeMixedValues(list);
        $_op.getEntryTensorMutable().clear();
        $_op.getDynamicEntriesMutable().assign(values);
        $_op.setStaticEntries(constants);
      }]>
  ];
}

// EinTraits.h says what each of these promises.
class Ein_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::mlir::ein";
}
def Reshaping : Ein_Trait<"Reshaping">;
def IdentityOnVectors : Ein_Trait<"IdentityOnVectors">;
def ReadsAnyLayout : Ein_Trait<"ReadsAnyLayout">;

#endif // EINC_DIALECT_EIN_EININTERFACES_TD
