//===- Branches.cpp - The operator If -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/GraphImporter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

SmallVector<Named> GraphImporter::addBranch(const onnx::NodeProto &proto) {
  std::array<const onnx::GraphProto *, 2> graphs{};
  for (const onnx::AttributeProto &attribute : proto.attribute())
    if (attribute.name() == "then_branch" || attribute.name() == "else_branch")
      graphs[attribute.name() == "else_branch"] = &attribute.g();
  Value flag = proto.input_size() == 1 ? lookUp(proto.input(0)).value : Value();
  if (!graphs[0] || !graphs[1] || !flag ||
      !getElementTypeOrSelf(flag).isInteger(1))
    builder.fail("there must be a boolean condition, and the attributes "
                 "'then_branch' and 'else_branch'");
  if (builder.hasFailed())
    return {};
  Value scalar = builder.extractScalar(flag);
  Extent condition =
      builder.getPool().simplify(ne(builder.getScalar(scalar), 0));
  if (condition.getConstant())
    return addGraph(*graphs[condition.is(0)], {}, /*isBranch=*/true);

  // The types of the results are known only once the branches are built.
  auto draft = scf::IfOp::create(builder, TypeRange(), scalar,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  std::array<SmallVector<Named>, 2> yielded;
  for (size_t side : {0, 1})
    builder.buildIn(&draft->getRegion(side).front(),
                    side ? negate(condition) : condition, [&] {
                      yielded[side] =
                          addGraph(*graphs[side], {}, /*isBranch=*/true);
                    });
  SmallVector<Type> types;
  for (auto [first, second] : llvm::zip(yielded[0], yielded[1])) {
    auto type = cast<RankedTensorType>(first.value.getType()),
         other = cast<RankedTensorType>(second.value.getType());
    if (type.getRank() != other.getRank() ||
        type.getElementType() != other.getElementType())
      break;
    types.push_back(type.clone(llvm::map_to_vector(
        llvm::zip(type.getShape(), other.getShape()), [](auto sizes) {
          return std::get<0>(sizes) == std::get<1>(sizes)
                     ? std::get<0>(sizes)
                     : ShapedType::kDynamic;
        })));
  }
  if (types.size() != std::max(yielded[0].size(), yielded[1].size()))
    builder.fail("'then_branch' and 'else_branch' give different ranks or "
                 "types, and the declared shapes do not decide between them");
  if (builder.hasFailed())
    return {};
  auto branch = scf::IfOp::create(
      builder, types, scalar, /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (size_t side : {0, 1}) {
    branch->getRegion(side).takeBody(draft->getRegion(side));
    auto end = ImplicitLocOpBuilder::atBlockEnd(
        builder.getLoc(), &branch->getRegion(side).front());
    SmallVector<Value> results;
    for (auto [output, type] : llvm::zip(yielded[side], types))
      results.push_back(castTensor(end, end.getLoc(), output.value, type));
    scf::YieldOp::create(end, results);
  }
  draft.erase();
  for (auto [output, result] : llvm::zip(yielded[0], branch.getResults()))
    output = {result, output.isUnsigned};
  return yielded[0];
}
