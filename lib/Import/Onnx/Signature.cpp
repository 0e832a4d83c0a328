//===- Signature.cpp - A model's inputs and outputs -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/ImageSizes.h"
#include "Import/Onnx.h"
#include "Onnx/GraphImporter.h"
#include "Onnx/TensorReader.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

DictionaryAttr GraphImporter::describe(StringRef name, bool isUnsigned) {
  NamedAttrList attributes;
  attributes.set(kOnnxNameAttrName, builder.getStringAttr(name));
  if (isUnsigned)
    attributes.set(kOnnxUnsignedAttrName, builder.getUnitAttr());
  return attributes.getDictionary(builder.getContext());
}

/// The sizes that deployed models mostly get, which the kernels are planned
/// for: one sequence, or one image of ImageNet's size. Rows of features come in
/// any number.
static SmallVector<int64_t> guessSizes(ArrayRef<int64_t> shape) {
  if (std::optional<SmallVector<int64_t>> sizes = guessImageSizes(shape))
    return *sizes;
  SmallVector<int64_t> sizes(shape);
  llvm::replace(sizes, ShapedType::kDynamic, ExtentPool::kDefaultHint);
  if (ShapedType::isDynamic(shape.front()) &&
      (shape.size() > 2 ||
       (shape.size() == 2 && ShapedType::isDynamic(shape.back()))))
    sizes.front() = 1;
  return sizes;
}

void GraphImporter::addInput(const onnx::ValueInfoProto &input) {
  const onnx::TypeProto::Tensor &type = input.type().tensor_type();
  const auto &dims = type.shape().dim();
  if (!type.has_shape() || dims.size() > kMaxRank)
    return builder.fail("input '" + input.name() +
                        "' must be a tensor of a known rank, at most " +
                        Twine(kMaxRank));
  llvm::Expected<Type> element =
      readElementType(type.elem_type(), builder.getContext());
  if (!element)
    return builder.fail("input '" + input.name() +
                        "': " + toString(element.takeError()));
  SmallVector<int64_t> shape;
  for (const auto &dim : dims)
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? dim.dim_value()
                        : ShapedType::kDynamic);

  unsigned position = function.getNumArguments();
  bool isUnsigned = type.elem_type() == onnx::TensorProto::UINT8;
  (void)function.insertArgument(
      position, RankedTensorType::get(shape, *element),
      describe(input.name(), isUnsigned), builder.getLoc());
  if (ShapedType::isDynamicShape(shape))
    function.setArgAttr(position, EinDialect::kSizeHintAttrName,
                        builder.getDenseI64ArrayAttr(guessSizes(shape)));
  Value argument = function.getArgument(position);
  names[input.name()] = {argument, isUnsigned};
  for (auto [dim, extent] : llvm::zip(dims, builder.getShape(argument))) {
    // Exporters write these names for any extent that they do not know.
    if (llvm::is_contained({"", "?", "None", "-1"}, dim.dim_param()))
      continue;
    auto [first, owner] =
        parameters.try_emplace(dim.dim_param(), extent, input.name())
            .first->second;
    builder.require(eq(extent, first), "'" + dim.dim_param() + "' is ", first,
                    " in input '" + owner + "', but ", extent,
                    " in input '" + input.name() + "'");
  }
}

LogicalResult GraphImporter::import(const onnx::GraphProto &graph) {
  SmallVector<Named> outputs = addGraph(graph, {});
  if (builder.hasFailed())
    return failure();
  auto results = llvm::map_to_vector(
      outputs, [](const Named &output) { return output.value; });
  func::ReturnOp::create(builder, results);
  function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  for (auto [index, info, output] : llvm::enumerate(graph.output(), outputs))
    function.setResultAttrs(index, describe(info.name(), output.isUnsigned));
  builder.finish();
  return success();
}
