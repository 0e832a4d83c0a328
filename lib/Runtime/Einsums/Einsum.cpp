//===- Einsum.cpp - Einsums on arrays in memory ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Einsum.h"
#include "Einsums/Contractor.h"
#include "Einsums/Describe.h"
#include "Einsums/Sequence.h"
#include "RecentCache.h"
#include "Runtime/Pool.h"
#include "Runtime/PrebuiltPlan.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ein;

Scalars ScaleFactors::getScalars(Element element) const {
  Scalars scalars;
  auto store = [&](auto convert) {
    auto pair = std::array{convert(alpha), convert(beta)};
    std::memcpy(scalars.bytes, pair.data(), sizeof(pair));
  };
  switch (element) {
  case Element::I1:
    store([](const Number &x) { return x.integer != 0; });
    break;
  case Element::I32:
    store([](const Number &x) { return static_cast<int32_t>(x.integer); });
    break;
  case Element::I64:
    store([](const Number &x) { return x.integer; });
    break;
  case Element::F32:
    store([](const Number &x) { return static_cast<float>(x.value.real()); });
    break;
  case Element::F64:
    store([](const Number &x) { return x.value.real(); });
    break;
  case Element::C64:
    store([](const Number &x) { return std::complex<float>(x.value); });
    break;
  default:
    store([](const Number &x) { return x.value; });
  }
  return scalars;
}

/// The cache of einsums weighs each by its number of operands, and holds up to
/// twice this weight. That is a few MiB.
constexpr size_t kOperandsOfRecentCalls = 8192;
static RecentCache<const Einsum> &recentCalls =
    *new RecentCache<const Einsum>(kOperandsOfRecentCalls);

static std::string makeKey(std::string_view subscripts,
                           ArrayRef<ArrayLayout> operands,
                           const ArrayLayout *out,
                           const EinsumOptions &options) {
  // The key of three arrays of rank 6 fits in this many bytes.
  constexpr size_t kUsualBytes = 512;
  std::string key;
  key.reserve(kUsualBytes);
  auto add = [&](ArrayRef<int64_t> numbers) {
    key.append(reinterpret_cast<const char *>(numbers.data()),
               numbers.size() * sizeof(int64_t));
  };
  auto addArray = [&](const ArrayLayout &array) {
    add(llvm::size(array.shape) << 8 | static_cast<int64_t>(array.element));
    add(array.shape);
    add(array.strides);
  };
  add({llvm::size(subscripts), llvm::size(operands), llvm::size(options.path),
       llvm::size(options.slices), llvm::bit_cast<int64_t>(options.maxElements),
       options.threads, eincMayNestLaunches()});
  key +=
      {static_cast<char>(options.element), static_cast<char>(options.semiring),
       static_cast<char>(options.scaling), out ? 'O' : options.order};
  key += subscripts;
  llvm::for_each(operands, addArray);
  if (out)
    addArray(*out);
  for (const std::vector<int64_t> &step : options.path) {
    add(llvm::size(step));
    add(step);
  }
  for (auto [label, size] : options.slices)
    add({label, size});
  return key;
}

/// The type in which `getZero` gives the zero of a semiring.
static Element getZeroElement(Element element) {
  return llvm::is_contained({'b', 'i', 'u'}, getInfo(element).kind)
             ? Element::I64
             : Element::F64;
}

/// Returns the bits of an empty sum's value, before its conversion to
/// `element`.
static int64_t getZero(Semiring semiring, Element element) {
  bool isFloat = getZeroElement(element) == Element::F64;
  auto bits = static_cast<int64_t>(CHAR_BIT) * getInfo(element).bytes;
  switch (semiring) {
  case Semiring::PlusTimes:
  case Semiring::UnsignedMaxPlus:
    return 0;
  case Semiring::MaxPlus:
  case Semiring::Log:
    return isFloat ? llvm::bit_cast<int64_t>(-HUGE_VAL) : llvm::minIntN(bits);
  case Semiring::MinPlus:
    return isFloat ? llvm::bit_cast<int64_t>(HUGE_VAL) : llvm::maxIntN(bits);
  case Semiring::UnsignedMinPlus:
    return -1;
  case Semiring::Product:
    return isFloat ? llvm::bit_cast<int64_t>(1.0) : 1;
  }
  llvm_unreachable("unknown semiring");
}

/// Makes a contraction whose sum has no terms copy a single zero instead.
static void replaceByZero(Contraction &contraction) {
  contraction.semiring = Semiring::PlusTimes;
  StridedTensor zero{getZeroElement(contraction.element),
                     contraction.result.axes};
  for (StridedTensor::StridedAxis &axis : zero.axes)
    axis.stride = 0;
  contraction.operands = {zero};
}

Result<Semiring> ein::findUserSemiring(std::string_view name, Element element) {
  bool isUnsigned = getInfo(element).kind == 'u';
  if (name == getKeyword(Semiring::MaxPlus))
    return isUnsigned ? Semiring::UnsignedMaxPlus : Semiring::MaxPlus;
  if (name == getKeyword(Semiring::MinPlus))
    return isUnsigned ? Semiring::UnsignedMinPlus : Semiring::MinPlus;
  if (name == getKeyword(Semiring::Log))
    return Semiring::Log;
  return invalid("the semiring '", name,
                 "' is not one of max_plus, min_plus, log");
}

Result<ContractionOrder> ein::chooseOrder(const Network &network,
                                          const EinsumOptions &options,
                                          double runs) {
  if (options.path.empty())
    return findContractionOrder(network, {options.maxElements, {}, runs});
  Result<ContractionPath> path =
      convertNumPyPath(options.path, network.equation.inputs.size());
  if (!path)
    return path.getError();
  if (options.slices.empty())
    return findContractionOrder(network, {options.maxElements, *path, runs});
  ContractionOrder order{std::move(*path)};
  for (SlicedLabel slice : options.slices) {
    auto extent = network.extents.find(slice.label);
    if (extent == network.extents.end() || slice.size < 1)
      return invalid("the path slices a label that the einsum does not have");
    if (static_cast<double>(slice.size) < extent->second)
      order.slices.push_back(slice);
  }
  return order;
}

/// Gives a contraction its order, while its labels still follow the equation's.
static MaybeError setOrder(Description &description, EinsumOptions options,
                           std::optional<std::string> &warning) {
  Contraction &contraction = description.contraction;
  if (Sequence::isOneStep(contraction)) {
    contraction.order.path.assign(contraction.operands.size() - 1, {0, 1});
    return std::nullopt;
  }
  std::vector<SlicedLabel> slices = options.slices;
  for (SlicedLabel &slice : slices)
    slice.label = static_cast<Label>(
        llvm::find(description.names, slice.label) - description.names.begin());
  options.slices = slices;
  Network network = contraction.getNetwork();
  Result<ContractionOrder> order = chooseOrder(network, options, /*runs=*/1);
  if (!order)
    return order.getError();
  contraction.order = std::move(*order);
  contraction.maxElements = options.maxElements;
  if (std::isfinite(options.maxElements))
    warning =
        ContractionTree(network, contraction.order, options.maxElements)
            .describeExcess(
                options.maxElements,
                getInfo(getIntermediateElement(contraction.element)).bytes);
  return std::nullopt;
}

/// Makes a description's contraction canonical, and ready for a contractor.
static MaybeError complete(Description &description,
                           const EinsumOptions &options,
                           std::optional<std::string> &warning) {
  if (llvm::is_contained(description.contraction.extents, 0))
    replaceByZero(description.contraction);
  if (MaybeError error = setOrder(description, options, warning))
    return error;
  description.contraction.canonicalize();
  return std::nullopt;
}

static Result<Equation> parseFor(std::string_view subscripts,
                                 ArrayRef<ArrayLayout> operands) {
  Sizes ranks;
  ranks.reserve(operands.size());
  for (const ArrayLayout &operand : operands)
    ranks.push_back(llvm::size(operand.shape));
  return Equation::parse(subscripts, ranks);
}

Result<std::vector<std::string>>
ein::explainPrebuiltPlan(std::string_view subscripts,
                         ArrayRef<ArrayLayout> operands,
                         const EinsumOptions &options, const Machine &machine) {
  Result<Equation> equation = parseFor(subscripts, operands);
  if (!equation)
    return equation.getError();
  Result<Description> description =
      describe(std::move(*equation), operands, /*out=*/nullptr, options);
  if (!description)
    return description.getError();
  if (llvm::is_contained(description->shape, 0))
    return std::vector<std::string>();
  std::optional<std::string> warning;
  if (MaybeError error = complete(*description, options, warning))
    return *error;
  prebuilt::KernelSet set = prebuilt::describeKernelSet(machine);
  auto contractor = Contractor::get(std::move(description->contraction), set,
                                    options.threads);
  if (!contractor)
    return contractor.getError();
  return (*contractor)->explain();
}

Result<std::shared_ptr<const Einsum>>
Einsum::get(std::string_view subscripts, ArrayRef<ArrayLayout> operands,
            const ArrayLayout *out, const EinsumOptions &options) {
  std::string key = makeKey(subscripts, operands, out, options);
  if (std::shared_ptr<const Einsum> known = recentCalls.find(key))
    return known;

  Result<Equation> equation = parseFor(subscripts, operands);
  if (!equation)
    return equation.getError();
  return create(key, std::move(*equation), operands, out, options);
}

Result<std::shared_ptr<const Einsum>>
Einsum::get(const Equation &equation, ArrayRef<ArrayLayout> operands,
            const ArrayLayout *out, const EinsumOptions &options) {
  assert(llvm::equal(equation.inputs, operands,
                     [](const Labels &term, const ArrayLayout &operand) {
                       return term.size() == operand.shape.size();
                     }) &&
         "expected one label for each axis");
  // The labels follow the key of an empty text. That key holds the ranks, which
  // tell where each operand's labels end. The last byte keeps the key apart
  // from that of a text which is in fact empty.
  std::string key = makeKey(/*subscripts=*/"", operands, out, options);
  auto add = [&](const Labels &term) {
    key.append(reinterpret_cast<const char *>(term.data()),
               term.size() * sizeof(Label));
  };
  llvm::for_each(equation.inputs, add);
  add(equation.output);
  key += '.';
  if (std::shared_ptr<const Einsum> known = recentCalls.find(key))
    return known;
  return create(key, equation, operands, out, options);
}

Result<std::shared_ptr<const Einsum>>
Einsum::create(const std::string &key, Equation equation,
               ArrayRef<ArrayLayout> operands, const ArrayLayout *out,
               const EinsumOptions &options) {
  Result<Description> description =
      describe(std::move(equation), operands, out, options);
  if (!description)
    return description.getError();
  auto einsum = std::make_shared<Einsum>();
  einsum->shape = std::move(description->shape);
  einsum->strides = std::move(description->strides);
  einsum->viewStrides = std::move(description->viewStrides);
  if (llvm::is_contained(einsum->shape, 0))
    return einsum;

  Contraction &contraction = description->contraction;
  if (llvm::is_contained(contraction.extents, 0))
    einsum->emptySum = getZero(contraction.semiring, contraction.element);
  if (MaybeError error = complete(*description, options, einsum->warning))
    return *error;
  auto addSpan = [&](const StridedTensor &tensor) {
    auto [lowest, highest] = tensor.getSpan(contraction.extents);
    int64_t bytes = getInfo(tensor.element).bytes;
    einsum->spans.emplace_back(lowest * bytes, (highest + 1) * bytes);
  };
  if (out) {
    addSpan(contraction.result);
    llvm::for_each(contraction.operands, addSpan);
  }

  const Result<prebuilt::KernelSet> &set = prebuilt::getKernelSet();
  if (!set)
    return set.getError();
  auto contractor =
      Contractor::get(std::move(contraction), *set, options.threads);
  if (!contractor)
    return contractor.getError();
  einsum->contractor = std::move(*contractor);
  return recentCalls.insert(key, std::move(einsum), operands.size());
}

bool Einsum::isBrief() const {
  // Handing an interpreter's lock to another thread wakes that thread.
  Result<CompilePolicy> policy = getCompilePolicy();
  return !contractor ||
         (policy &&
          contractor->getCycles() <
              contractor->getKernels().machine.rates.minCyclesPerThread &&
          !contractor->mayWait(*policy));
}

MaybeError Einsum::run(ArrayRef<const char *> operands, char *result,
                       const ScaleFactors &factors, Interrupt interrupt) const {
  Result<CompilePolicy> policy = getCompilePolicy();
  if (!policy)
    return policy.getError();
  if (!contractor)
    return std::nullopt;
  const char *zero =
      emptySum ? reinterpret_cast<const char *>(&*emptySum) : nullptr;
  if (zero)
    operands = zero;

  for (size_t index = 1; index < spans.size(); ++index)
    if (result + spans[0].first < operands[index - 1] + spans[index].second &&
        operands[index - 1] + spans[index].first < result + spans[0].second)
      return runThroughCopy(operands, result, factors, *policy, interrupt);
  return contractor->run(operands, result, factors, *policy, interrupt);
}

/// A result that may overlap an operand is computed in a temporary first.
MaybeError Einsum::runThroughCopy(ArrayRef<const char *> operands, char *result,
                                  const ScaleFactors &factors,
                                  CompilePolicy policy,
                                  Interrupt interrupt) const {
  Contraction first = contractor->getContraction(), second = first;
  // A sum of halves is rounded only once it has been scaled.
  if (first.scaling != Scaling::None)
    first.element = second.element = getIntermediateElement(first.element);
  first.scaling = Scaling::None;
  first.result.element = first.element;
  std::optional<int64_t> count = first.result.layOutDensely(first.extents);
  if (!count)
    return Error{ErrorKind::OutOfMemory,
                 "a copy of the result is over the limit of int64 bytes"};
  second.operands = {first.result};
  second.order = {};
  second.semiring = Semiring::PlusTimes;
  second.canonicalize();

  Workspace temporary;
  if (MaybeError error =
          temporary.reserve(*count * getInfo(first.element).bytes))
    return error;
  auto run = [&](Contraction contraction, ArrayRef<const char *> from, char *to,
                 const ScaleFactors &own) -> MaybeError {
    auto step =
        Contractor::get(std::move(contraction), contractor->getKernels(),
                        contractor->getThreads());
    return step ? (*step)->run(from, to, own, policy, interrupt)
                : step.getError();
  };
  const char *computed = temporary.data();
  MaybeError error =
      run(std::move(first), operands, temporary.data(), ScaleFactors());
  return error ? error : run(std::move(second), computed, result, factors);
}
