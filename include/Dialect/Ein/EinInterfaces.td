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

#endif // EINC_DIALECT_EIN_EININTERFACES_TD
