//===- EinRTOps.h - The einrt dialect -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EINRT_EINRTOPS_H
#define EINC_DIALECT_EINRT_EINRTOPS_H

#include "Dialect/Ein/EinOps.h"
#include "Dialect/Ein/ExtentBuilder.h"
#include "Machine/Update.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"

#include "Dialect/EinRT/EinRTOpsDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/EinRT/EinRTOpsAttrs.h.inc"

#define GET_OP_CLASSES
#include "Dialect/EinRT/EinRTOps.h.inc"

namespace mlir::ein {

/// The entry point's signature before it was lowered to the LLVM dialect.
constexpr llvm::StringLiteral kSignatureAttrName = "einrt.signature";
/// Marks a generated kernel, which can neither fail nor allocate.
constexpr llvm::StringLiteral kKernelAttrName = "einrt.kernel";

} // namespace mlir::ein

namespace mlir::einrt {

/// `FILE:LINE:COL: error: `, as a diagnostic at the location would start.
std::string getErrorPrefix(Location loc);
/// The same location without `error:`, followed by its name, such as that of an
/// ONNX node, if it has one.
std::string describePlace(Location loc);

/// Checks a kernel against what the code generator can do, and its plan against
/// the rules of its family. The code generator adds this interface, so the
/// dialect depends on no family.
struct KernelVerifier : DialectInterface::Base<KernelVerifier> {
  using Base::Base;
  virtual LogicalResult verify(KernelOp kernel) const = 0;
};

/// The portable update that multiplies and adds values of a type, or the parts
/// of complex ones, in a semiring. It is null if no kernel computes so.
const ein::Update *
findPlainUpdate(Type type, ein::Semiring semiring = ein::Semiring::PlusTimes);

/// These parse and print an affine map in place, without `affine_map<>`.
ParseResult parseMap(OpAsmParser &parser, AffineMapAttr &attribute);
void printMap(OpAsmPrinter &printer, Operation *, AffineMapAttr map);

/// These parse and print the type that is read, and after `of` the buffer's
/// element if that differs.
ParseResult parseReadTypes(OpAsmParser &parser, Type &result, Type &buffer);
void printReadTypes(OpAsmPrinter &printer, Operation *, Type result,
                    Type buffer);

} // namespace mlir::einrt

#endif // EINC_DIALECT_EINRT_EINRTOPS_H
