//===- Signature.cpp - A model's inputs and outputs -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/ImageSizes.h"
#include "Dialect/Ein/Signs.h"
#include "Import/Onnx.h"
#include "Onnx/GraphImporter.h"
#include "Onnx/TensorReader.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;

DictionaryAttr GraphImporter::describe(StringRef name, bool isUnsigned) {
  NamedAttrList attributes;
  attributes.set(kOnnxNameAttrName, builder.getStringAttr(name));
  if (isUnsigned)
    attributes.set(kUnsignedAttrName, builder.getUnitAttr());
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

void GraphImporter::addInput(const onnx::ValueInfoProto &input,
                             const Sizes *example) {
  const onnx::TypeProto::Tensor &type = input.type().tensor_type();
  const auto &dims = type.shape().dim();
  if (!input.type().has_tensor_type() || dims.size() > kMaxRank)
    return builder.fail("input '" + input.name() +
                        "' must be a tensor of a rank of at most " +
                        Twine(kMaxRank));
  if (!type.has_shape() && (!example || llvm::size(*example) > kMaxRank))
    return builder.fail("input '" + input.name() +
                        "' has no declared rank; give a shape for each "
                        "argument, of a rank of at most " +
                        Twine(kMaxRank));
  llvm::Expected<Type> element =
      readElementType(type.elem_type(), builder.getContext());
  if (!element)
    return builder.fail("input '" + input.name() +
                        "': " + toString(element.takeError()));
  SmallVector<int64_t> shape(type.has_shape() ? 0 : example->size(),
                             ShapedType::kDynamic);
  for (const auto &dim : dims)
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? dim.dim_value()
                        : ShapedType::kDynamic);

  unsigned position = function.getNumArguments();
  bool isUnsigned = isUnsignedElement(type.elem_type());
  (void)function.insertArgument(
      position, RankedTensorType::get(shape, *element),
      describe(input.name(), isUnsigned), builder.getLoc());
  if (ShapedType::isDynamicShape(shape))
    function.setArgAttr(position, EinDialect::kSizeHintAttrName,
                        builder.getDenseI64ArrayAttr(guessSizes(shape)));
  Value argument = function.getArgument(position);
  names[input.name()] = {argument, isUnsigned};
}

/// The `dim_param`s that do not stand for one extent.
static llvm::StringSet<>
findLooseNames(ArrayRef<const onnx::ValueInfoProto *> inputs,
               ArrayRef<Sizes> examples) {
  // Exporters write these names for any extent that they do not know.
  llvm::StringSet<> loose{"", "?", "None", "-1"};
  llvm::StringMap<int64_t> sizes;
  for (auto [input, example] : llvm::zip(inputs, examples))
    for (auto [dim, size] :
         llvm::zip(input->type().tensor_type().shape().dim(), example))
      if (size >= 0 &&
          sizes.try_emplace(dim.dim_param(), size).first->second != size)
        loose.insert(dim.dim_param());
  return loose;
}

void GraphImporter::addInputs(const onnx::GraphProto &graph) {
  SmallVector<const onnx::ValueInfoProto *> inputs;
  const std::vector<Sizes> &examples = givenInputs.shapes;
  for (const onnx::ValueInfoProto &input : graph.input()) {
    if (names.contains(input.name()) &&
        !llvm::is_contained(givenInputs.overridden, input.name()))
      continue;
    size_t position = inputs.size();
    inputs.push_back(&input);
    addInput(input, position < examples.size() ? &examples[position] : nullptr);
  }
  if (builder.hasFailed() || !equatesNamedAxes)
    return;

  // Extents that are known to be equal spare the kernels their broadcasts. This
  // has the extent of each `dim_param`, and the first input with that name.
  llvm::StringMap<std::pair<Extent, StringRef>> parameters;
  llvm::StringSet<> loose = findLooseNames(inputs, examples);
  for (auto [input, argument] : llvm::zip(inputs, function.getArguments())) {
    for (auto [dim, extent] :
         llvm::zip(input->type().tensor_type().shape().dim(),
                   builder.getShape(argument))) {
      if (loose.contains(dim.dim_param()))
        continue;
      auto [first, owner] =
          parameters.try_emplace(dim.dim_param(), extent, input->name())
              .first->second;
      builder.require(eq(extent, first), "'" + dim.dim_param() + "' is ", first,
                      " in input '" + owner + "', but ", extent,
                      " in input '" + input->name() + "'");
    }
  }
}

LogicalResult GraphImporter::import(const onnx::GraphProto &graph,
                                    const ModelInputs &inputs,
                                    bool trustsNames) {
  givenInputs = inputs;
  equatesNamedAxes = trustsNames;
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
  if (BlockArgument state = random.getArgument())
    function.setArgAttrs(state.getArgNumber(),
                         describe(kRandomStateName, /*isUnsigned=*/false));
  builder.finish();
  return success();
}
