//===- Explain.cpp - einc explain -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Target.h"
#include "Commands.h"
#include "Compiler/Explanation.h"
#include "Runtime/PrebuiltPlan.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::tool;

static void explain();
static Command
    command("explain",
            "Show a program's order, cost, kernels, copies and memory",
            explain);
static CallFlags flags(command, "FILE | EQUATION");
static cl::list<std::string>
    inputs(cl::Positional, cl::desc("[IN.npy | SHAPE ...]"), cl::sub(command));
static cl::opt<bool> dot("dot", cl::desc("Print a Graphviz picture"),
                         cl::sub(command));
static cl::opt<bool>
    noHints("no-hints",
            cl::desc("Explain the code that is compiled without shapes, as "
                     "Python's is at first"),
            cl::sub(command));
static cl::opt<std::string>
    elementName("type", cl::desc("Element type of an equation's operands"),
                cl::value_desc("f32"), cl::init("f32"), cl::sub(command));
static cl::opt<std::string> semiringName(
    "semiring", cl::desc("Semiring of an equation, such as max_plus or log"),
    cl::value_desc("name"), cl::init("plus_times"), cl::sub(command));

static Semiring getSemiring() {
  Result<Semiring> semiring = findSemiring(semiringName);
  if (!semiring)
    fail(semiring.getError().message);
  return *semiring;
}

static Program parseEquation(StringRef equation) {
  const ElementInfo *element =
      llvm::find_if(getElements(), [](const ElementInfo &info) {
        return info.name == elementName;
      });
  if (element == getElements().end())
    fail("'" + elementName +
         "' is no element type, such as f32, i8 or complex<f64>");
  SmallVector<std::string> names, types, arguments;
  for (const std::string &input : inputs) {
    std::optional<Sizes> shape = parseShape(input);
    if (!shape)
      fail("'" + input + "' is no shape, such as 2x3");
    names.push_back("%x" + std::to_string(names.size()));
    types.push_back(TensorSpec{element->element, *shape}.str());
    arguments.push_back(names.back() + ": " + types.back());
  }
  std::string source;
  llvm::raw_string_ostream os(source);
  os << llvm::formatv(
      "func.func @main({0}) -> tensor<*x{1}> {{ %y = ein.einsum {2} \"",
      llvm::join(arguments, ", "), element->name, getKeyword(getSemiring()));
  llvm::printEscapedString(equation, os);
  os << llvm::formatv("\" {0} : ({1}) -> tensor<*x{2}> loc(\"equation\":1:1) "
                      "return %y : tensor<*x{2}> }",
                      llvm::join(names, ", "), llvm::join(types, ", "),
                      element->name);
  return check(
      Program::parse(llvm::MemoryBuffer::getMemBufferCopy(source, "equation")));
}

/// Shows how the prebuilt kernels would run an equation, with row-major
/// operands and a row-major result.
static void printPrebuiltPlan(StringRef equation, const Signature &signature,
                              const CompileOptions &compiled) {
  EinsumOptions options;
  options.element = signature.arguments.front().element;
  options.semiring = getSemiring();
  options.order = 'C';
  options.threads = compiled.threads;
  if (compiled.memoryLimit > 0)
    options.maxElements = static_cast<double>(std::max<uint64_t>(
        compiled.memoryLimit /
            getInfo(getIntermediateElement(options.element)).bytes,
        1));
  std::vector<Sizes> strides(signature.arguments.size());
  std::vector<ArrayLayout> operands;
  for (auto [type, own] : llvm::zip(signature.arguments, strides)) {
    // The strides of an empty array may wrap around, and are never used.
    uint64_t stride = getInfo(type.element).bytes;
    own.resize(type.shape.size());
    for (size_t axis = own.size(); axis-- > 0; stride *= type.shape[axis])
      own[axis] = static_cast<int64_t>(stride);
    operands.push_back({type.element, type.shape, own});
  }
  Result<std::vector<std::string>> lines = explainPrebuiltPlan(
      equation, operands, options, check(describeMachine(compiled.cpu)));
  llvm::outs() << "prebuilt kernels\n";
  for (const std::string &line :
       lines ? *lines : std::vector{"refused: " + lines.getError().message})
    llvm::outs() << "  " << line << "\n";
}

static void explain() {
  StringRef subject = flags.file;
  bool isEquation =
      !llvm::sys::fs::exists(subject) && !inputs.empty() &&
      (subject.contains("...") || !llvm::sys::path::has_extension(subject));
  Program program = isEquation ? parseEquation(subject) : flags.load(inputs);
  CompileOptions options = flags.getOptions();
  std::vector<Sizes> shapes;
  if (!inputs.empty()) {
    shapes = getInputShapes(program.getSignature(), inputs);
    specialize(options, program.getSignature(), shapes,
               !flags.noSpecialize && !noHints);
    if (noHints)
      options.hints.clear();
  } else if (!llvm::all_of(program.getSignature().arguments,
                           std::mem_fn(&TensorSpec::isStatic))) {
    llvm::errs() << "einc: note: dynamic extents are guessed; give a shape for "
                    "each argument\n";
  }
  Explanation explanation = check(Explanation::get(program, options, shapes));
  llvm::errs() << explanation.warnings;
  dot ? explanation.printGraphviz(llvm::outs())
      : explanation.print(llvm::outs());
  if (isEquation && !dot)
    printPrebuiltPlan(subject, program.getSignature(), options);
}
