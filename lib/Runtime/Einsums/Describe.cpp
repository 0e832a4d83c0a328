//===- Describe.cpp - From subscripts and arrays to a contraction ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Einsums/Describe.h"

#include "Algebra/ShapeRule.h"
#include "Support/Limits.h"

using namespace mlir;
using namespace mlir::ein;

static std::string spellShape(ArrayRef<int64_t> shape) {
  std::string text;
  for (int64_t extent : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

/// Numbers the equation's labels from 0 in their order, and returns the
/// originals.
static Labels numberLabels(Equation &equation) {
  Labels labels;
  for (const Labels &input : equation.inputs)
    llvm::append_range(labels, input);
  llvm::sort(labels);
  labels.erase(llvm::unique(labels), labels.end());
  auto renumber = [&](Labels &term) {
    for (Label &label : term)
      label =
          static_cast<Label>(llvm::lower_bound(labels, label) - labels.begin());
  };
  llvm::for_each(equation.inputs, renumber);
  renumber(equation.output);
  return labels;
}

/// Adds an operand, with each diagonal as one axis and without axes of
/// extent 1.
static void addOperand(Contraction &contraction, const Labels &term,
                       const ArrayLayout &array) {
  StridedTensor &tensor = contraction.operands.emplace_back();
  tensor.element = array.element;
  tensor.axes.reserve(term.size());
  for (auto [label, size, byteStride] :
       llvm::zip(term, array.shape, array.strides)) {
    if (size == 1)
      continue;
    int64_t stride = byteStride / getInfo(array.element).bytes;
    auto known = llvm::find_if(tensor.axes, [label = label](auto axis) {
      return axis.label == label;
    });
    if (known == tensor.axes.end())
      tensor.axes.push_back({label, stride});
    else
      known->stride += stride;
  }
}

/// Whether a tensor is dense with its first axis innermost. As in NumPy, a
/// diagonal counts as one axis.
static bool isColumnMajor(const StridedTensor &tensor,
                          ArrayRef<int64_t> extents) {
  int64_t next = 1;
  for (auto [label, stride] : tensor.axes)
    if (stride != std::exchange(next, next * extents[label]))
      return llvm::any_of(tensor.axes,
                          [&](auto axis) { return extents[axis.label] == 0; });
  return true;
}

/// Sorts the output's labels as NumPy's iterator does for the order 'K'. A
/// label moves inside another if all operands that have both agree. The summed
/// labels take part, since they link the labels of different operands.
static Labels followOperands(const Contraction &contraction,
                             const Labels &output) {
  Labels labels = output;
  for (Label label : llvm::seq<Label>(contraction.extents.size()))
    if (!llvm::is_contained(output, label) &&
        llvm::size(contraction.extents) <= kMaxRank)
      labels.push_back(label);
  // For each label, the length of each operand's stride along it.
  size_t numOperands = contraction.operands.size();
  Sizes strides(labels.size() * numOperands);
  for (auto [index, operand] : llvm::enumerate(contraction.operands))
    for (auto [label, stride] : operand.axes)
      if (auto place = llvm::find(labels, label); place != labels.end())
        strides[(place - labels.begin()) * numOperands + index] =
            std::abs(stride);

  // These are positions in `labels`, outermost first.
  std::vector<size_t> placed;
  for (size_t own = labels.size(); own-- > 0;) {
    size_t position = 0;
    for (auto [index, other] : llvm::enumerate(placed)) {
      bool isInside = false, isOutside = false;
      for (size_t operand = 0; operand < numOperands; ++operand) {
        int64_t mine = strides[own * numOperands + operand],
                theirs = strides[other * numOperands + operand];
        if (mine != 0 && theirs != 0)
          (mine < theirs ? isInside : isOutside) = true;
      }
      if (isOutside)
        break;
      position = isInside ? index + 1 : position;
    }
    placed.insert(placed.begin() + position, own);
  }
  Labels order;
  for (size_t place : placed)
    if (place < output.size())
      order.push_back(output[place]);
  return order;
}

static MaybeError layOutResult(Description &description, const Labels &output,
                               char order) {
  Contraction &contraction = description.contraction;
  Labels labels = output;
  if (order == 'K' && output.size() > 1)
    labels = followOperands(contraction, output);
  else if (order == 'F' ||
           (order == 'A' && llvm::all_of(contraction.operands,
                                         [&](const StridedTensor &operand) {
                                           return isColumnMajor(
                                               operand, contraction.extents);
                                         })))
    std::reverse(labels.begin(), labels.end());

  description.strides.resize(output.size());
  int64_t bytes = getInfo(contraction.element).bytes;
  for (Label label : llvm::reverse(labels)) {
    description.strides[llvm::find(output, label) - output.begin()] = bytes;
    if (llvm::MulOverflow(
            bytes, std::max<int64_t>(contraction.extents[label], 1), bytes))
      return invalid("a result of shape ", spellShape(description.shape),
                     " is over the limit of int64 bytes");
  }
  return std::nullopt;
}

/// Gives the result the layout of `out`. An axis on which the result has the
/// extent 1 is broadcast to that of `out`.
static MaybeError adoptResult(Description &description, const Labels &output,
                              const ArrayLayout &out) {
  if (!llvm::equal(
          description.shape, out.shape,
          [](int64_t own, int64_t given) { return own == 1 || own == given; }))
    return invalid("out has shape ", spellShape(out.shape),
                   ", but the result has shape ",
                   spellShape(description.shape));
  Contraction &contraction = description.contraction;
  for (auto [label, extent] : llvm::zip(output, out.shape))
    if (std::exchange(contraction.extents[label], extent) != extent)
      contraction.operands.front().axes.push_back({label, 0});
  description.shape = out.shape;
  description.strides = out.strides;
  return std::nullopt;
}

/// Returns the strides of the result as a view of the only operand. The stride
/// of a diagonal is the sum of its axes' strides.
static Sizes getViewStrides(const Labels &term, const ArrayLayout &array,
                            const Labels &output) {
  Sizes strides(output.size());
  for (auto [label, stride] : llvm::zip(term, array.strides)) {
    int64_t &sum = strides[llvm::find(output, label) - output.begin()];
    // Only axes of extent 1, whose strides mean nothing, can overflow.
    llvm::AddOverflow(sum, stride, sum);
  }
  return strides;
}

Result<Description> ein::describe(Equation equation,
                                  ArrayRef<ArrayLayout> operands,
                                  const ArrayLayout *out,
                                  const EinsumOptions &options) {
  std::vector<ArrayRef<int64_t>> shapes;
  shapes.reserve(operands.size());
  int64_t rank = llvm::size(equation.output);
  for (const ArrayLayout &operand : operands)
    rank = std::max(rank, llvm::size(shapes.emplace_back(operand.shape)));
  if (rank > kMaxRank)
    return invalid("rank ", rank, " is over the limit of rank ", kMaxRank);
  Result<LabelExtents> extents = findExtents(equation.inputs, shapes);
  if (!extents)
    return extents.getError();

  if (MaybeError error =
          checkOperands(options.semiring, options.element, operands.size()))
    return *error;
  if (options.semiring != Semiring::PlusTimes &&
      options.scaling != Scaling::None)
    return invalid("alpha and beta scale only sums of products, so they must "
                   "be 1 and 0 in another semiring");

  Description description;
  Contraction &contraction = description.contraction;
  const Labels &names = description.names = numberLabels(equation);
  const Labels &output = equation.output;
  contraction.element = options.element;
  contraction.scaling = options.scaling;
  contraction.semiring = options.semiring;
  contraction.extents.reserve(names.size());
  for (Label name : names)
    contraction.extents.push_back(extents->at(name));
  contraction.operands.reserve(operands.size());
  for (auto [term, array] : llvm::zip(equation.inputs, operands))
    addOperand(contraction, term, array);

  for (Label label : output)
    description.shape.push_back(contraction.extents[label]);
  if (operands.size() == 1 && output.size() == names.size())
    description.viewStrides =
        getViewStrides(equation.inputs.front(), operands.front(), output);
  if (MaybeError error = out ? adoptResult(description, output, *out)
                             : layOutResult(description, output, options.order))
    return *error;
  StridedTensor &result = contraction.result;
  result.element = out ? out->element : options.element;
  for (auto [label, stride] : llvm::zip(output, description.strides))
    if (contraction.extents[label] != 1)
      result.axes.push_back({label, stride / getInfo(result.element).bytes});
  return description;
}
