//===- Inputs.cpp - Arguments from files or from random values ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Commands.h"
#include "Import/Onnx.h"
#include "Npy.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <random>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::tool;

std::optional<Sizes> tool::parseShape(StringRef text) {
  SmallVector<StringRef> entries;
  llvm::SplitString(text, entries, "x,()[] ");
  Sizes shape;
  for (StringRef entry : entries)
    if (int64_t &size = shape.emplace_back();
        entry.getAsInteger(10, size) || size < 0)
      return std::nullopt;
  return shape;
}

Program ProgramFlags::load(ArrayRef<std::string> inputs) const {
  // A pipe can be read only once. A faulty input is reported later, when its
  // argument is known.
  auto isRereadable = [](const std::string &path) {
    return llvm::sys::fs::is_regular_file(path);
  };
  bool isModel = false;
  if (isRereadable(file))
    if (auto start = llvm::MemoryBuffer::getFileSlice(file, 1, /*Offset=*/0,
                                                      /*IsVolatile=*/true))
      isModel = isOnnx((*start)->getBuffer(), file);
  ModelInputs given;
  for (const std::string &input : inputs.take_front(isModel ? SIZE_MAX : 0)) {
    std::optional<Sizes> shape = parseShape(input);
    if (!shape && isRereadable(input))
      if (std::optional<Array> array = expectedToOptional(readNpyFile(input)))
        shape = array->type.shape;
    if (!shape)
      break;
    given.shapes.push_back(*shape);
  }
  return check(Program::load(file, entry, given));
}

Signature tool::withoutRandomState(Signature signature) {
  if (!signature.arguments.empty() &&
      signature.arguments.back().name == kRandomStateName)
    signature.arguments.pop_back();
  return signature;
}

/// The state of a first call, with a new seed.
static Array makeRandomState(const TensorSpec &type) {
  Array state = tool::check(Array::allocate(type));
  const int64_t entries[] = {0, std::random_device()()};
  std::memcpy(state.memory.data(), entries,
              std::min<size_t>(sizeof(entries), state.memory.size()));
  return state;
}

template <typename T, typename Generate>
static void fill(Array &array, Generate generate) {
  auto *first = reinterpret_cast<T *>(array.memory.data());
  std::generate_n(first, array.memory.size() / sizeof(T), generate);
}

/// Floats lie between -1 and 1. Integers are 0 or 1, so that they can be
/// indices.
static Array makeRandom(TensorSpec type, std::minstd_rand &engine) {
  Array array = tool::check(Array::allocate(std::move(type)));
  auto draw = [&] {
    return std::uniform_real_distribution<float>(-1, 1)(engine);
  };
  switch (Element element = array.type.element) {
  case Element::F32:
  case Element::C64:
    fill<float>(array, draw);
    break;
  case Element::F64:
  case Element::C128:
    fill<double>(array, draw);
    break;
  case Element::F16:
  case Element::BF16:
    fill<uint16_t>(array, [&] {
      llvm::APFloat value(draw());
      bool isInexact = false;
      value.convert(element == Element::F16 ? llvm::APFloat::IEEEhalf()
                                            : llvm::APFloat::BFloat(),
                    llvm::APFloat::rmNearestTiesToEven, &isInexact);
      return value.bitcastToAPInt().getZExtValue();
    });
    break;
  default:
    fill<char>(array, [&, byte = int64_t(0)]() mutable {
      return byte++ % getInfo(element).bytes == 0 && draw() > 0;
    });
  }
  return array;
}

/// The shape that stands for an argument, unless a file does.
static std::optional<Sizes> findShape(const Signature &signature,
                                      ArrayRef<std::string> inputs,
                                      size_t index) {
  const TensorSpec &declared = signature.arguments[index];
  if (inputs.empty() && !declared.isStatic())
    fail("argument " + Twine(index) + " is a " + declared.str() +
         "; give each argument as a .npy file or a shape such as 2x3");
  std::optional<Sizes> shape =
      inputs.empty() ? declared.shape : parseShape(inputs[index]);
  if (shape)
    check(signature.checkArgument(index, {declared.element, *shape}));
  return shape;
}

std::vector<Sizes> tool::getInputShapes(const Signature &whole,
                                        ArrayRef<std::string> inputs) {
  Signature signature = withoutRandomState(whole);
  if (!inputs.empty())
    check(signature.checkArgumentCount(inputs.size()));
  std::vector<Sizes> shapes;
  for (size_t index = 0; index < signature.arguments.size(); ++index) {
    std::optional<Sizes> shape = findShape(signature, inputs, index);
    if (!shape) {
      TensorSpec type = check(readNpyFile(inputs[index]), inputs[index]).type;
      check(signature.checkArgument(index, type), inputs[index]);
      shape = type.shape;
    }
    shapes.push_back(*shape);
  }
  if (shapes.size() < whole.arguments.size())
    shapes.push_back(whole.arguments.back().shape);
  return shapes;
}

std::vector<Array> tool::getInputs(const Signature &whole,
                                   ArrayRef<std::string> inputs,
                                   bool allowShapes) {
  Signature signature = withoutRandomState(whole);
  if (!allowShapes || !inputs.empty())
    check(signature.checkArgumentCount(inputs.size()));
  std::minstd_rand engine;
  std::vector<Array> arrays;
  for (auto [index, declared] : llvm::enumerate(signature.arguments)) {
    if (std::optional<Sizes> shape =
            allowShapes ? findShape(signature, inputs, index) : std::nullopt) {
      arrays.push_back(makeRandom({declared.element, *shape}, engine));
    } else {
      arrays.push_back(check(readNpyFile(inputs[index]), inputs[index]));
      check(signature.checkArgument(index, arrays.back().type), inputs[index]);
    }
  }
  if (arrays.size() < whole.arguments.size())
    arrays.push_back(makeRandomState(whole.arguments.back()));
  return arrays;
}

std::vector<Sizes> tool::getShapes(ArrayRef<Array> arrays) {
  std::vector<Sizes> shapes;
  for (const Array &array : arrays)
    shapes.push_back(array.type.shape);
  return shapes;
}

void tool::specialize(CompileOptions &options, const Signature &signature,
                      ArrayRef<Sizes> shapes, bool onExtents) {
  options.hints = shapes;
  for (auto [declared, shape] : llvm::zip(signature.arguments, shapes))
    options.shapes.push_back(onExtents ? shape
                             : declared.isRanked
                                 ? declared.shape
                                 : Sizes(shape.size(), kAnySize));
}
