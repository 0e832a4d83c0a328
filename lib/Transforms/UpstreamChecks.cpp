//===- UpstreamChecks.cpp - Checks made of upstream ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/UpstreamChecks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::ein;

/// A report holds the pieces of its message in this attribute.
constexpr llvm::StringLiteral kPiecesAttrName = "message_pieces";

void ein::buildUpstreamAssert(einrt::AssertOp check) {
  OpBuilder builder(check);
  cf::AssertOp::create(builder, check.getLoc(), check.getCondition(),
                       llvm::join(check.getLocatedPieces(), "?"));
}

/// The message as a format of `printf`, with its terminating null.
static std::string getFormat(einrt::AssertOp check) {
  SmallVector<std::string> pieces = check.getLocatedPieces();
  for (std::string &piece : pieces)
    piece = llvm::join(llvm::split(piece, '%'), "%%");
  return llvm::join(pieces, "%lld") + '\n' + '\0';
}

// `vector.print` would need a runtime library, and its buffered output is lost
// when `cf.assert` aborts. The C library's `dprintf` has neither fault.
LogicalResult ein::buildReport(einrt::AssertOp check,
                               SymbolTableCollection &symbols) {
  constexpr int32_t kStandardError = 2;
  if (check.getNumbers().empty())
    return success();
  auto module = check->getParentOfType<ModuleOp>();
  ImplicitLocOpBuilder builder(check.getLoc(), check.getContext());
  Type pointer = builder.getType<LLVM::LLVMPointerType>(),
       i32 = builder.getI32Type();
  FailureOr<LLVM::LLVMFuncOp> print = LLVM::lookupOrCreateFn(
      builder, module, "dprintf", {i32, pointer}, i32, /*isVarArg=*/true);
  if (failed(print))
    return failure();

  std::string format = getFormat(check);
  auto text = LLVM::GlobalOp::create(
      builder, LLVM::LLVMArrayType::get(builder.getI8Type(), format.size()),
      /*isConstant=*/true, LLVM::Linkage::Private, "message",
      builder.getStringAttr(format));
  auto report = func::FuncOp::create(
      builder, "report", builder.getFunctionType(check.getOperandTypes(), {}));
  report.setPrivate();
  report.setNoInline(true);
  report->setAttr(kPiecesAttrName, check.getPieces());
  for (Operation *symbol : {text.getOperation(), report.getOperation()})
    symbols.getSymbolTable(module).insert(symbol, module.getBody()->end());

  Block *body = report.addEntryBlock();
  builder.setInsertionPointToStart(body);
  Value fails =
      arith::XOrIOp::create(builder, body->getArgument(0),
                            arith::ConstantIntOp::create(builder, 1, 1));
  auto branch = scf::IfOp::create(builder, fails, /*withElseRegion=*/false);
  func::ReturnOp::create(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  SmallVector<Value> arguments{
      arith::ConstantIntOp::create(builder, i32, kStandardError),
      LLVM::AddressOfOp::create(builder, text)};
  for (Value number : body->getArguments().drop_front())
    arguments.push_back(
        arith::IndexCastOp::create(builder, builder.getI64Type(), number));
  LLVM::CallOp::create(builder, *print, arguments);

  builder.setInsertionPoint(check);
  func::CallOp::create(builder, report, check.getOperands());
  return success();
}

/// The pieces of a report's message, or null if the function is no report.
static ArrayAttr getPieces(func::FuncOp function) {
  auto pieces = function->getAttrOfType<ArrayAttr>(kPiecesAttrName);
  ArrayRef<Type> types = function.getArgumentTypes();
  return pieces && function.isPrivate() && function.getNumResults() == 0 &&
                 !types.empty() && pieces.size() == types.size() &&
                 llvm::all_of(pieces, llvm::IsaPred<StringAttr>) &&
                 types.front().isSignlessInteger(1) &&
                 llvm::all_of(types.drop_front(), llvm::IsaPred<IndexType>)
             ? pieces
             : nullptr;
}

void ein::raiseReports(ModuleOp module) {
  DenseMap<StringAttr, ArrayAttr> messages;
  SetVector<Operation *> reports, theirSymbols;
  SymbolTableCollection symbols;
  for (auto report : module.getOps<func::FuncOp>()) {
    ArrayAttr pieces = getPieces(report);
    if (!pieces)
      continue;
    messages[report.getNameAttr()] = pieces;
    reports.insert(report);
    if (auto uses = SymbolTable::getSymbolUses(report))
      for (SymbolTable::SymbolUse use : *uses)
        theirSymbols.insert(symbols.lookupSymbolIn(module, use.getSymbolRef()));
  }
  if (reports.empty())
    return;
  module.walk([&](func::CallOp call) {
    ArrayAttr pieces = messages.lookup(call.getCalleeAttr().getAttr());
    if (!pieces || call->getParentOfType<ModuleOp>() != module)
      return;
    OpBuilder builder(call);
    einrt::AssertOp::create(builder, call.getLoc(), call.getOperand(0), pieces,
                            call.getOperands().drop_front());
    call.erase();
  });
  for (const SetVector<Operation *> *dead : {&reports, &theirSymbols}) {
    SymbolUserMap users(symbols, module);
    for (Operation *symbol : *dead)
      if (symbol && users.useEmpty(symbol))
        symbols.getSymbolTable(module).erase(symbol);
  }
}
