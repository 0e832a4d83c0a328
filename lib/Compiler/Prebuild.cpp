//===- Prebuild.cpp - Compiling the prebuilt kernels ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each kernel is an `einrt.kernel` that takes all its extents and strides at
// run time.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Prebuild.h"
#include "Catalog/KernelCatalog.h"
#include "Codegen/CatalogPlans.h"
#include "Codegen/Passes.h"
#include "Compiler/Session.h"
#include "Dialect/Ein/Scalars.h"
#include "Dialect/EinRT/EinRTOps.h"
#include "ObjectFile.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Verifier.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::prebuilt;

/// The numbers in a `Nest`, each of which is a size of every kernel.
constexpr unsigned kNumSizes = sizeof(Nest) / sizeof(int64_t);

namespace {
using Walks = std::array<Walk, kNumLoops>;

class CatalogBuilder {
public:
  CatalogBuilder(ModuleOp module, const Machine &machine)
      : module(module), builder(module.getLoc(), module.getContext()),
        registers(machine.registers), dots(getDots(machine)),
        names(countKernels()) {}

  /// Adds the kernels, and returns the name of the function for each index.
  std::vector<std::string> build();

private:
  /// Adds a kernel that uses the last `numLoops` loops, and the function that
  /// calls it. Leaves the builder in the kernel's nest.
  void startKernel(size_t index, const Twine &name,
                   std::array<Type, kNumRoles> elements, size_t numLoops,
                   einrt::PlanAttr plan);
  AffineExpr getStride(Role role, size_t loop);
  AffineMap getMap(Role role, Walks walks);
  Value read(Role role, Walks walks);
  void write(Value value, Walks walks);
  /// Starts the kernel of a form, and reads its factors.
  SmallVector<Value> startSum(size_t index, const Twine &name, const Form &form,
                              Element element);
  /// Adds a kernel that adds up its terms, which are words if it has a `dot`.
  /// See `KernelFunction` for `isScaled`.
  void addSum(size_t index, const Form &form, Element element,
              Semiring semiring, bool isScaled, const Update *dot = nullptr);
  void addWordCopy(WordCopy copy);
  void addCopy(Copy copy, Element element);
  void addConversion(Element from, Element to);
  void addExponential(Element element);

  ModuleOp module;
  ImplicitLocOpBuilder builder;
  Registers registers;
  std::vector<const Update *> dots;

  std::vector<std::string> names;
  /// The arguments of the kernel that is being built: its tensors, then the
  /// two scalars.
  ValueRange arguments;
};
} // namespace

void CatalogBuilder::startKernel(size_t index, const Twine &name,
                                 std::array<Type, kNumRoles> elements,
                                 size_t numLoops, einrt::PlanAttr plan) {
  names[index] = name.str();
  SmallVector<Type> buffers;
  for (Type element : elements)
    buffers.push_back(MemRefType::get(1, element));
  buffers.push_back(MemRefType::get(2, elements[Out]));
  buffers.push_back(MemRefType::get(kNumSizes, builder.getIndexType()));

  builder.setInsertionPointToEnd(module.getBody());
  auto caller = func::FuncOp::create(builder, names[index],
                                     builder.getFunctionType(buffers, {}));
  caller->setAttr("llvm.bareptr", builder.getUnitAttr());
  builder.setInsertionPointToStart(caller.addEntryBlock());
  auto load = [&](unsigned argument, int64_t place) -> Value {
    return memref::LoadOp::create(
        builder, caller.getArgument(argument),
        arith::ConstantIndexOp::create(builder, place).getResult());
  };
  SmallVector<Value> passed(caller.getArguments().take_front(kNumRoles)), sizes;
  passed.append({load(kNumRoles, 0), load(kNumRoles, 1)});
  SmallVector<Attribute> ranges;
  for (unsigned size = 0; size < kNumSizes; ++size) {
    sizes.push_back(load(kNumRoles + 1, size));
    ranges.push_back(builder.getAttr<einrt::SizeAttr>(
        ExtentPool::kDefaultHint, size < kNumLoops ? 1 : INT64_MIN, INT64_MAX));
  }
  std::string kernelName = names[index] + "_kernel";
  einrt::CallOp::create(builder, kernelName, passed, sizes);
  func::ReturnOp::create(builder);

  builder.setInsertionPointToEnd(module.getBody());
  auto kernel = einrt::KernelOp::create(
      builder, kernelName, builder.getArrayAttr(ranges), AffineMapAttr(), plan);
  Block *body = builder.createBlock(&kernel.getBodyRegion());
  for (Type element : elements)
    body->addArgument(UnrankedMemRefType::get(element, Attribute()),
                      builder.getLoc());
  body->addArguments({elements[Out], elements[Out]},
                     {builder.getLoc(), builder.getLoc()});
  arguments = body->getArguments();

  SmallVector<AffineExpr> extents;
  for (size_t loop = 0; loop < kNumLoops; ++loop)
    extents.push_back(loop + numLoops < kNumLoops
                          ? builder.getAffineConstantExpr(1)
                          : builder.getAffineSymbolExpr(loop));
  auto nest =
      einrt::NestOp::create(builder,
                            AffineMapAttr::get(AffineMap::get(
                                0, kNumSizes, extents, builder.getContext())),
                            DenseI64ArrayAttr());
  builder.createBlock(&nest.getBodyRegion());
}

AffineExpr CatalogBuilder::getStride(Role role, size_t loop) {
  return builder.getAffineSymbolExpr((role + 1) * kNumLoops + loop);
}

AffineMap CatalogBuilder::getMap(Role role, Walks walks) {
  AffineExpr offset = builder.getAffineConstantExpr(0);
  for (auto [loop, walk] : llvm::enumerate(walks)) {
    AffineExpr index = builder.getAffineDimExpr(loop);
    if (walk != Walk::None)
      offset =
          offset + (walk == Walk::Unit ? index : index * getStride(role, loop));
  }
  return AffineMap::get(kNumLoops, kNumSizes, offset);
}

Value CatalogBuilder::read(Role role, Walks walks) {
  return einrt::ReadOp::create(builder, getElementTypeOrSelf(arguments[role]),
                               arguments[role], getMap(role, walks));
}

void CatalogBuilder::write(Value value, Walks walks) {
  einrt::WriteOp::create(builder, value, arguments[Out], getMap(Out, walks));
}

static Walks getWalks(const Form &form, Role role) {
  Walks walks;
  for (auto [walk, loop] : llvm::zip(walks, form.loops))
    walk = loop.walks[role];
  return walks;
}

static SmallVector<int64_t> getSummedLoops(const Form &form) {
  return llvm::filter_to_vector(
      llvm::seq<int64_t>(kNumLoops),
      [&](int64_t loop) { return form.loops[loop].isSummed(); });
}

SmallVector<Value> CatalogBuilder::startSum(size_t index, const Twine &name,
                                            const Form &form, Element element) {
  Type type = getType(builder.getContext(), element);
  startKernel(index, name, {type, type, type}, kNumLoops,
              planForm(builder.getContext(), form, element, registers));
  SmallVector<Value> factors{read(Lhs, getWalks(form, Lhs))};
  if (form.hasTwoFactors())
    factors.push_back(read(Rhs, getWalks(form, Rhs)));
  return factors;
}

/// How the names of a dot product's kernels start.
static std::string getPrefix(const Update &dot) {
  return std::string(dot.name) + "_";
}

void CatalogBuilder::addSum(size_t index, const Form &form, Element element,
                            Semiring semiring, bool isScaled,
                            const Update *dot) {
  // The name is what a profiler shows.
  SmallVector<Value> factors =
      startSum(index,
               llvm::formatv("{0}{1}_{2}_{3}{4}", dot ? getPrefix(*dot) : "",
                             form.name, static_cast<int>(element),
                             getKeyword(semiring), isScaled ? "_scaled" : ""),
               form, element);
  Type type = factors.front().getType();
  auto complex = dyn_cast<ComplexType>(type);
  // A temporary op that adds two terms is built only to look up its
  // `vector::CombiningKind`, as is done for any other kernel.
  Operation *sample =
      addScalars(builder, factors[0], factors[0], semiring).getDefiningOp();
  StringRef kind = vector::stringifyCombiningKind(
      linalg::getCombinerOpKind(sample).value_or(vector::CombiningKind::ADD));
  sample->erase();
  Walks written = getWalks(form, Out);
  Value value = einrt::SumOp::create(
      builder, type, kind,
      getZeroAttr(complex ? complex.getElementType() : type, semiring),
      getSummedLoops(form), factors,
      form.hasTwoFactors()
          ? builder.getStringAttr(
                (dot ? *dot : getUpdate(element, semiring)).name)
          : nullptr,
      /*swapped=*/false, /*signed_bytes=*/nullptr);
  if (isScaled) {
    Value alpha = arguments[kNumRoles], beta = arguments[kNumRoles + 1];
    auto scale = [&](Value factor, Value scaled) {
      return semiring == Semiring::PlusTimes
                 ? multiplyScalars(builder, factor, scaled)
                 : scaled;
    };
    Value scaled = scale(alpha, value);
    Value added =
        addScalars(builder, scaled, scale(beta, read(Out, written)), semiring);
    value = arith::SelectOp::create(
        builder, convertScalar(builder, beta, element, Element::I1), added,
        scaled);
  }
  write(value, written);
}

void CatalogBuilder::addCopy(Copy copy, Element element) {
  constexpr Walk N = Walk::None, S = Walk::Strided, U = Walk::Unit;
  bool transposes = copy == Copy::Squares || copy == Copy::SmallSquares;
  Type type = getType(builder.getContext(), element);
  int64_t bytes = getInfo(element).bytes;
  startKernel(getCopyIndex(copy, bytes),
              llvm::formatv("copy_{0}_of_{1}", static_cast<int>(copy), bytes),
              {type, builder.getIndexType(), type}, /*numLoops=*/3,
              planCopy(builder.getContext(), copy, element, registers));
  Walks written{N, S, S, copy == Copy::Elements ? S : U};
  if (copy != Copy::Gathered)
    return write(read(Lhs, transposes ? Walks{N, S, U, S} : written), written);
  Value offsets[] = {
      einrt::PositionOp::create(builder, getMap(Lhs, {N, S, S, N})),
      read(Rhs, {N, N, N, U})};
  AffineExpr sum = builder.getAffineDimExpr(0) + builder.getAffineDimExpr(1);
  write(einrt::GatherOp::create(builder, type, arguments[Lhs], offsets,
                                AffineMap::get(2, kNumSizes, sum)),
        written);
}

void CatalogBuilder::addConversion(Element from, Element to) {
  constexpr Walks kContiguous = {Walk::None, Walk::None, Walk::None,
                                 Walk::Unit};
  Type source = getType(builder.getContext(), from);
  startKernel(getConversionIndex(from, to),
              llvm::formatv("convert_{0}_to_{1}", static_cast<int>(from),
                            static_cast<int>(to)),
              {source, source, getType(builder.getContext(), to)},
              /*numLoops=*/1,
              planConversion(builder.getContext(), from, to, registers));
  write(convertScalar(builder, read(Lhs, kContiguous), from, to), kContiguous);
}

void CatalogBuilder::addWordCopy(WordCopy copy) {
  constexpr Walks kRows = {Walk::None, Walk::Strided, Walk::Strided,
                           Walk::Unit};
  int64_t bytes = getInfo(copy.wanted).bytes;
  Element written = kCopiedElements[llvm::Log2_64(bytes * copy.rows)];
  Type stored = getType(builder.getContext(), copy.stored),
       word = getType(builder.getContext(), written);
  startKernel(getWordCopyIndex(copy),
              llvm::formatv("words_of_{0}_rows_of_{1}", copy.rows,
                            getInfo(copy.stored).name),
              {stored, stored, word}, /*numLoops=*/3,
              planCopy(builder.getContext(), Copy::Rows, written, registers));
  Value joined;
  for (int64_t row = 0; row < copy.rows; ++row) {
    AffineExpr offset =
        getMap(Lhs, kRows).getResult(0) + getStride(Lhs, 0) * row;
    Value part =
        einrt::ReadOp::create(builder, stored, arguments[Lhs],
                              AffineMap::get(kNumLoops, kNumSizes, offset));
    part = convertScalar(builder, part, copy.stored, copy.wanted);
    if (copy.rows > 1)
      part = arith::ExtUIOp::create(builder, word, part);
    if (joined) {
      Value shift =
          arith::ConstantIntOp::create(builder, word, CHAR_BIT * bytes * row);
      part = arith::OrIOp::create(builder, joined,
                                  arith::ShLIOp::create(builder, part, shift));
    }
    joined = part;
  }
  write(joined, kRows);
}

void CatalogBuilder::addExponential(Element element) {
  constexpr Walks kContiguous = {Walk::None, Walk::None, Walk::None,
                                 Walk::Unit};
  Type type = getType(builder.getContext(), element);
  startKernel(
      getExponentialIndex(element), "exp_of_" + Twine(getInfo(element).name),
      {type, type, type}, /*numLoops=*/1,
      planConversion(builder.getContext(), element, element, registers));
  write(math::ExpOp::create(builder, read(Lhs, kContiguous)), kContiguous);
}

std::vector<std::string> CatalogBuilder::build() {
  for (Element element : kComputedElements) {
    Forms forms = getForms(getInfo(element).kind == 'c', registers);
    for (auto [number, form] : llvm::enumerate(forms)) {
      for (size_t kind = 0; kind < kNumSemirings; ++kind) {
        auto semiring = static_cast<Semiring>(kind);
        if (!hasKernel(form, element, semiring))
          continue;
        for (bool isScaled : {false, true})
          if (isScaled || semiring == Semiring::PlusTimes)
            addSum(getSumIndex(number, form, element, semiring, isScaled), form,
                   element, semiring, isScaled);
      }
    }
  }
  Forms forms = getForms(/*isComplex=*/false, registers);
  for (const Update *dot : dots)
    for (auto [number, form] : llvm::enumerate(forms))
      for (bool isScaled : {false, true})
        if (servesDots(form))
          addSum(getDotIndex(number, *dot, isScaled), form,
                 dot->arithmetic.total, Semiring::PlusTimes, isScaled, dot);
  for (WordCopy copy : kWordCopies)
    addWordCopy(copy);
  for (Element element : {Element::F32, Element::F64})
    addExponential(element);
  for (Element element : kCopiedElements)
    for (size_t copy = 0; copy < kNumCopies; ++copy)
      addCopy(static_cast<Copy>(copy), element);
  for (const ElementInfo &from : getAllElements())
    for (const ElementInfo &to : getAllElements())
      addConversion(from.element, to.element);
  return names;
}

/// Adds the table of the named functions, and hides those.
static void addTable(ModuleOp module, StringRef symbol,
                     ArrayRef<std::string> names) {
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto pointer = builder.getType<LLVM::LLVMPointerType>();
  auto type = LLVM::LLVMArrayType::get(pointer, names.size());
  auto table =
      LLVM::GlobalOp::create(builder, type, /*isConstant=*/true,
                             LLVM::Linkage::External, symbol, Attribute());
  table.setVisibility_(LLVM::Visibility::Hidden);
  builder.createBlock(&table.getInitializerRegion());
  Value addresses = LLVM::ZeroOp::create(builder, type);
  for (auto [index, name] : llvm::enumerate(names))
    if (!name.empty())
      addresses = LLVM::InsertValueOp::create(
          builder, addresses, LLVM::AddressOfOp::create(builder, pointer, name),
          static_cast<int64_t>(index));
  LLVM::ReturnOp::create(builder, addresses);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal())
      function.setLinkage(LLVM::Linkage::Internal);
}

/// A machine that also has the extensions which some updates need.
static Machine extend(Machine machine, ArrayRef<const Update *> updates) {
  uint64_t features = machine.features;
  for (auto [bit, name] :
       llvm::enumerate(getFeatureNames(machine.architecture)))
    for (const Update *update : updates)
      features |= uint64_t(update->feature == name) << bit;
  machine.setFeatures(features);
  return machine;
}

/// Lets the kernels of each dot product use its extension.
static void allowDots(llvm::Module &code, const Machine &machine) {
  for (const Update *dot : getDots(machine))
    for (llvm::Function &function : code)
      if (function.getName().starts_with(getPrefix(*dot)))
        function.addFnAttr("target-features",
                           getFeatureList(extend(machine, dot)));
}

llvm::Expected<std::string> ein::compileKernelCatalog(StringRef cpu,
                                                      StringRef symbol) {
  llvm::Expected<Machine> machine = describeMachine(cpu);
  if (!machine)
    return machine.takeError();
  Session session;
  session.context.loadDialect<arith::ArithDialect, complex::ComplexDialect,
                              einrt::EinRTDialect, func::FuncDialect,
                              math::MathDialect, memref::MemRefDialect>();
  session.module = ModuleOp::create(UnknownLoc::get(&session.context));
  std::vector<std::string> names =
      CatalogBuilder(*session.module, *machine).build();
  session.pipeline.cpu = extend(*machine, getDots(*machine)).str();
  if (failed(verify(*session.module)) || failed(session.run(buildEmitStage)))
    return session.takeError();
  session.pipeline.cpu = cpu;
  if (failed(session.run(buildLLVMStage)))
    return session.takeError();
  addTable(*session.module, symbol, names);
  std::unique_ptr<llvm::TargetMachine> backend = createTargetMachine(*machine);
  FailureOr<std::string> object = emitObjectFile(
      *session.module, *backend, Threads::Imported, [&](llvm::Module &code) {
        allowDots(code, *machine);
        defineConstant(
            code, (symbol + "_features").str(),
            llvm::ConstantInt::get(llvm::Type::getInt64Ty(code.getContext()),
                                   machine->features));
      });
  if (failed(object))
    return session.takeError();
  return *object;
}
