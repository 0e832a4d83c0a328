//===- WeightFile.cpp - The weights of a library --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "WeightFile.h"
#include "Codegen/Passes.h"
#include "Dialect/Ein/EinOps.h"
#include "ObjectFile.h"
#include "WeightChecksum.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::ein;

EINC_EMBED_BITCODE(eincLoader, EINC_LOADER_BITCODE);

/// The bytes of the file's header, and what each weight is aligned to.
constexpr int64_t kAlignment = kLineBytes;

std::vector<Weight> ein::takeWeights(ModuleOp module,
                                     const llvm::StringSet<> &stored) {
  std::vector<Weight> weights;
  for (auto global : module.getOps<memref::GlobalOp>()) {
    auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(
        global.getConstantInitValue());
    if (!resource)
      continue;
    StringRef key = resource.getRawHandle().getKey();
    int64_t bytes =
        resource.getNumElements() * getElementBytes(resource.getElementType());
    ArrayRef<char> data = resource.getData();
    if (bytes == 0 || (llvm::size(data) != bytes && !stored.contains(key)))
      continue;
    auto packing = global->getAttrOfType<DenseI64ArrayAttr>(kPackingAttrName);
    weights.push_back({global.getSymName().str(),
                       data.empty() ? key.str() : "",
                       packing ? Packing{packing.asArrayRef().vec()}
                               : Packing::getWhole(bytes),
                       {data.begin(), data.end()}});
    global.removeInitialValueAttr();
    global.setPublic();
  }
  return weights;
}

Result<WeightFile> WeightFile::get(ArrayRef<Weight> weights,
                                   ArrayRef<PreparedTensor> prepared,
                                   const TensorFiles *files,
                                   RunPreparation prepare) {
  WeightFile file;
  int64_t end = kAlignment;
  for (const Weight &weight : weights) {
    file.offsets.emplace_back(weight.symbol, end);
    end += llvm::alignTo(weight.packing.getBytes(), kAlignment);
  }
  file.bytes.resize(end);
  auto getPlace = [&](const Weight &weight) {
    return file.bytes.data() + file.offsets[&weight - weights.data()].second;
  };
  llvm::StringSet<> preparedNames;
  for (const PreparedTensor &tensor : prepared)
    preparedNames.insert(tensor.name);
  std::vector<const Weight *> unprepared;
  for (const Weight &weight : weights) {
    char *packed = getPlace(weight);
    if (weight.tensor.empty())
      llvm::copy(weight.bytes, packed);
    else if (preparedNames.contains(weight.tensor))
      unprepared.push_back(&weight);
    else if (MaybeError error =
                 files->read(weight.tensor, weight.packing, packed))
      return *error;
  }
  auto pack = [&](const Weight &weight, const char *tensor) -> MaybeError {
    weight.packing.apply(tensor, getPlace(weight));
    return std::nullopt;
  };
  if (MaybeError error =
          prepareWeights(unprepared, prepared, files, prepare, pack))
    return *error;
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(file.bytes));
  llvm::copy(llvm::formatv("einc weights 1 {0:x-16}{1:x-16}\n", hash.high64,
                           hash.low64)
                 .str(),
             file.bytes.begin());
  return file;
}

/// Defines `eincWeights`, the address of the file, and makes the code address
/// each weight relative to that. The weights may then lie at any distance from
/// the code.
static llvm::GlobalVariable *redirect(llvm::Module &module,
                                      const WeightFile &file,
                                      llvm::Constant *address) {
  auto *start = new llvm::GlobalVariable(
      module, address->getType(), /*isConstant=*/false,
      llvm::GlobalValue::ExternalLinkage, address, "eincWeights");
  for (const auto &[symbol, offset] : file.offsets) {
    llvm::GlobalVariable *weight = module.getGlobalVariable(symbol);
    if (!weight)
      continue;
    llvm::convertUsersOfConstantsToInstructions(weight);
    DenseMap<llvm::Function *, llvm::Value *> addresses;
    for (llvm::Use &use : llvm::make_early_inc_range(weight->uses())) {
      llvm::Function *function =
          cast<llvm::Instruction>(use.getUser())->getFunction();
      llvm::Value *&found = addresses[function];
      llvm::IRBuilder<> builder(&function->getEntryBlock().front());
      if (!found)
        found =
            builder.CreatePtrAdd(builder.CreateLoad(address->getType(), start),
                                 builder.getInt64(offset));
      use.set(found);
    }
    weight->eraseFromParent();
  }
  return start;
}

void WeightFile::embed(llvm::Module &module) {
  llvm::GlobalVariable *data = defineConstant(
      module, "eincWeightFile",
      llvm::ConstantDataArray::getString(
          module.getContext(), std::exchange(bytes, {}), /*AddNull=*/false));
  data->setLinkage(llvm::GlobalValue::InternalLinkage);
  data->setAlignment(llvm::Align(kAlignment));
  // On x86-64, the large code model places the weights after everything that
  // the code reaches by 32-bit offsets.
  data->setCodeModel(llvm::CodeModel::Large);
  redirect(module, *this, data)->setLinkage(llvm::GlobalValue::InternalLinkage);
}

void WeightFile::refer(llvm::Module &module, StringRef entry,
                       StringRef fileName) const {
  llvm::LLVMContext &context = module.getContext();
  llvm::IRBuilder<> builder(context);
  llvm::GlobalValue *own[] = {
      redirect(module, *this,
               llvm::ConstantPointerNull::get(builder.getPtrTy())),
      defineConstant(module, "eincWeightFileName",
                     llvm::ConstantDataArray::getString(context, fileName)),
      defineConstant(
          module, "eincWeightHeader",
          llvm::ConstantDataArray::getString(context, bytes.c_str())),
      defineConstant(module, "eincWeightFileBytes",
                     builder.getInt64(bytes.size())),
      defineConstant(module, "eincWeightChecksum",
                     builder.getInt64(eincChecksumWeights(bytes.data(),
                                                          llvm::size(bytes))))};
  wrapEntry(module, entry, {"eincCallWithoutCheck", "eincCallWithWeights"},
            StringRef(eincLoaderStart, eincLoaderEnd - eincLoaderStart), own);
}
