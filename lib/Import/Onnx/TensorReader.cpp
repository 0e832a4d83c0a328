//===- TensorReader.cpp - ONNX's types and stored tensors -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Onnx/TensorReader.h"
#include "Dialect/Ein/EinOps.h"
#include "Support/Limits.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::importer;
using llvm::createStringError;
using onnx::TensorProto;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

llvm::Expected<Type> importer::readElementType(int64_t code,
                                               MLIRContext *context) {
  Builder builder(context);
  switch (code) {
  case TensorProto::BOOL:
    return builder.getI1Type();
  case TensorProto::INT8:
  case TensorProto::UINT8:
    return builder.getI8Type();
  case TensorProto::INT16:
  case TensorProto::UINT16:
    return builder.getI16Type();
  case TensorProto::INT32:
  case TensorProto::UINT32:
    return builder.getI32Type();
  case TensorProto::INT64:
  case TensorProto::UINT64:
    return builder.getI64Type();
  case TensorProto::FLOAT16:
    return builder.getF16Type();
  case TensorProto::BFLOAT16:
    return builder.getBF16Type();
  case TensorProto::FLOAT:
    return builder.getF32Type();
  case TensorProto::DOUBLE:
    return builder.getF64Type();
  default:
    bool isNamed = llvm::isInt<32>(code) &&
                   TensorProto::DataType_IsValid(static_cast<int>(code));
    return createStringError(
        "element type " +
        (isNamed ? TensorProto::DataType_Name(
                       static_cast<TensorProto::DataType>(code))
                 : std::to_string(code)) +
        " is not supported");
  }
}

bool importer::isUnsignedElement(int64_t code) {
  return llvm::is_contained({TensorProto::UINT8, TensorProto::UINT16,
                             TensorProto::UINT32, TensorProto::UINT64},
                            code);
}

/// Whether a file is in the model's folder or, if the model is a link as in a
/// download cache, in the folder of its target.
static bool isBesideModel(StringRef file, StringRef folder, StringRef model) {
  SmallString<128> realFile, realFolder, realModel;
  if (fs::real_path(file, realFile) || fs::real_path(folder, realFolder) ||
      fs::real_path(model, realModel))
    return false;
  for (StringRef parent = path::parent_path(realFile); !parent.empty();
       parent = path::parent_path(parent))
    if (parent == realFolder)
      return true;
  return path::parent_path(realFile) == path::parent_path(realModel);
}

static std::string getResourceName(StringRef name) {
  std::string key = "w_";
  for (char letter : name)
    key += llvm::isAlnum(letter) ? letter : '_';
  return key;
}

static ElementsAttr makeAttribute(RankedTensorType type, StringRef name,
                                  ArrayRef<char> bytes) {
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, ArrayRef(llvm::map_to_vector(
                  bytes, [](char byte) { return byte != 0; })));
  if (type.getNumElements() <= kMaxRank)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  return DenseResourceElementsAttr::get(
      type, getResourceName(name),
      HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignof(int64_t),
                                                    /*dataIsMutable=*/false));
}

ElementsAttr TensorReader::refer(RankedTensorType type, StringRef name,
                                 StringRef file, uint64_t offset) {
  if (!stored || type.getElementType().isInteger(1) ||
      type.getNumElements() <= kMaxRank)
    return nullptr;
  DenseResourceElementsHandle handle =
      DenseResourceElementsHandle::getManagerInterface(context).insert(
          getResourceName(name));
  stored->push_back(
      {handle.getKey().str(), file.str(), static_cast<int64_t>(offset),
       type.getNumElements() * getElementBytes(type.getElementType())});
  return DenseResourceElementsAttr::get(type, handle);
}

/// Merges a message's bytes into it, except for the nested bytes of one field,
/// which go to `take`.
static bool parseExcept(StringRef bytes, google::protobuf::MessageLite &message,
                        int field, function_ref<bool(StringRef)> take) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(bytes.bytes_begin(),
                                               static_cast<int>(bytes.size()));
  std::string rest;
  for (size_t start = 0; start < bytes.size();
       start = input.CurrentPosition()) {
    uint32_t tag = input.ReadTag();
    if (tag != Wire::MakeTag(field, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Wire::SkipField(&input, tag))
        return false;
      rest += bytes.slice(start, input.CurrentPosition());
    } else if (int size = 0;
               !input.ReadVarintSizeAsInt(&size) || !input.Skip(size) ||
               !take(bytes.substr(input.CurrentPosition() - size, size))) {
      return false;
    }
  }
  return message.MergeFromString(rest);
}

LogicalResult TensorReader::parse(onnx::ModelProto &model) {
  auto takeInitializer = [&](StringRef bytes) {
    TensorProto *tensor = model.mutable_graph()->add_initializer();
    return parseExcept(bytes, *tensor, TensorProto::kRawDataFieldNumber,
                       [&](StringRef data) {
                         rawData[tensor] = data;
                         return true;
                       });
  };
  return success(modelBytes.size() <= INT_MAX &&
                 parseExcept(modelBytes, model,
                             onnx::ModelProto::kGraphFieldNumber,
                             [&](StringRef bytes) {
                               return parseExcept(
                                   bytes, *model.mutable_graph(),
                                   onnx::GraphProto::kInitializerFieldNumber,
                                   takeInitializer);
                             }) &&
                 model.has_graph());
}

llvm::Expected<ElementsAttr>
TensorReader::readExternal(const TensorProto &tensor, RankedTensorType type,
                           uint64_t bytes) {
  StringRef model = modelPath;
  if (model.empty())
    return createStringError(
        "its data is external, so the model must be given by its path");
  std::string location;
  uint64_t offset = 0, length = bytes, size = 0;
  for (const auto &entry : tensor.external_data()) {
    if (entry.key() == "location")
      location = entry.value();
    else if (entry.key() == "offset" || entry.key() == "length")
      if (StringRef(entry.value())
              .getAsInteger(10, entry.key() == "offset" ? offset : length))
        return createStringError("its external " + entry.key() + " '" +
                                 entry.value() + "' is no number");
  }
  StringRef folder =
      path::has_parent_path(model) ? path::parent_path(model) : ".";
  SmallString<128> file(location);
  path::remove_dots(file, /*remove_dot_dot=*/true);
  bool leaves = path::is_absolute(file) || *path::begin(file) == "..";
  file = (folder + "/" + location).str();
  if (leaves || (fs::exists(file) && !isBesideModel(file, folder, model)))
    return createStringError("its data '" + location +
                             "' is outside the model's folder");
  if (std::error_code code = fs::file_size(file, size))
    return llvm::createFileError(file, code);
  if (length != bytes)
    return createStringError("it needs " + Twine(bytes) + " bytes, but has " +
                             Twine(length) + " in '" + location + "'");
  if (offset > size || size - offset < bytes)
    return createStringError("it needs " + Twine(bytes) + " bytes at offset " +
                             Twine(offset) + ", but '" + location +
                             "' ends after " + Twine(size));
  if (ElementsAttr reference = refer(type, tensor.name(), file, offset))
    return reference;
  auto slice = llvm::MemoryBuffer::getFileSlice(file, bytes, offset,
                                                /*IsVolatile=*/true);
  if (!slice)
    return llvm::createFileError(file, slice.getError());
  if (stored)
    stored->push_back(
        {/*name=*/"", file.str().str(), static_cast<int64_t>(offset),
         static_cast<int64_t>(bytes), digest((*slice)->getBuffer())});
  return makeAttribute(type, tensor.name(),
                       {(*slice)->getBufferStart(), (*slice)->getBufferSize()});
}

/// The bytes of a tensor that lists its numbers. Narrow ones are kept as int32.
static std::string readListed(const TensorProto &tensor, size_t elementBytes) {
  std::string bytes;
  auto append = [&](const auto &numbers) {
    for (auto number : numbers)
      bytes.append(reinterpret_cast<const char *>(&number),
                   std::min(sizeof(number), elementBytes));
  };
  append(tensor.float_data());
  append(tensor.double_data());
  append(tensor.int32_data());
  append(tensor.int64_data());
  append(tensor.uint64_data());
  return bytes;
}

/// The type of a tensor with some elements, if its bytes can be counted.
static llvm::Expected<RankedTensorType> readType(const TensorProto &tensor,
                                                 Type element) {
  SmallVector<int64_t> shape(tensor.dims().begin(), tensor.dims().end());
  int64_t bytes = getElementBytes(element);
  for (int64_t extent : shape)
    if (extent < 0 || llvm::MulOverflow(bytes, extent, bytes))
      return createStringError("it has an impossible extent, " + Twine(extent));
  return RankedTensorType::get(shape, element);
}

llvm::Expected<ElementsAttr> TensorReader::read(const TensorProto &tensor) {
  llvm::Expected<Type> element = readElementType(tensor.data_type(), context);
  if (!element)
    return element.takeError();
  llvm::Expected<RankedTensorType> type = readType(tensor, *element);
  if (!type)
    return type.takeError();
  return readAs(tensor, *type);
}

llvm::Expected<ElementsAttr>
TensorReader::readNibbles(const TensorProto &tensor) {
  llvm::Expected<RankedTensorType> type =
      readType(tensor, Builder(context).getI8Type());
  if (!type)
    return type.takeError();
  return readAs(
      tensor, type->clone({llvm::divideCeilSigned(type->getNumElements(), 2)}));
}

/// The bytes of the values or the indices of a sparse tensor, and those of one
/// element.
static llvm::Expected<std::pair<std::string, int64_t>>
readSparsePart(const TensorProto &tensor, MLIRContext *context) {
  llvm::Expected<Type> element = readElementType(tensor.data_type(), context);
  if (!element)
    return element.takeError();
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return createStringError("a sparse tensor cannot have external data");
  int64_t bytes = getElementBytes(*element);
  return std::pair(tensor.has_raw_data() ? tensor.raw_data()
                                         : readListed(tensor, bytes),
                   bytes);
}

llvm::Expected<const TensorProto &>
TensorReader::expand(const onnx::SparseTensorProto &sparse) {
  // A few bytes of a file could otherwise ask for any amount of memory.
  constexpr int64_t kMaxBytes = 1 << 30;
  std::pair<std::string, int64_t> values, indices;
  if (llvm::Error error =
          readSparsePart(sparse.values(), context).moveInto(values))
    return error;
  int64_t width = values.second, count = llvm::size(values.first) / width,
          bytes = width;
  for (int64_t extent : sparse.dims())
    if (extent < 0 || llvm::MulOverflow(bytes, extent, bytes) ||
        bytes > kMaxBytes)
      return createStringError("a sparse tensor must have 0 to " +
                               Twine(kMaxBytes) + " bytes with its zeros");

  // An element has either an index for each axis, or its row-major offset.
  SmallVector<int64_t> extents{bytes / width};
  if (sparse.indices().dims_size() == 2)
    extents.assign(sparse.dims().begin(), sparse.dims().end());
  if (count > 0) {
    if (llvm::Error error =
            readSparsePart(sparse.indices(), context).moveInto(indices))
      return error;
    if (!llvm::is_contained({TensorProto::INT8, TensorProto::INT16,
                             TensorProto::INT32, TensorProto::INT64},
                            sparse.indices().data_type()) ||
        llvm::size(indices.first) !=
            count * llvm::size(extents) * indices.second)
      return createStringError("its indices do not fit its " + Twine(count) +
                               " values");
  }
  std::string data(bytes, '\0');
  const char *next = indices.first.data();
  for (int64_t number = 0; number < count; ++number) {
    int64_t offset = 0;
    for (int64_t extent : extents) {
      uint64_t bits = 0;
      std::memcpy(&bits, std::exchange(next, next + indices.second),
                  indices.second);
      int64_t index = llvm::SignExtend64(bits, 8 * indices.second);
      if (index < 0 || index >= extent)
        return createStringError("index " + Twine(index) +
                                 " is out of range for extent " +
                                 Twine(extent));
      offset = offset * extent + index;
    }
    values.first.copy(&data[offset * width], width, number * width);
  }
  TensorProto &dense = *expanded.emplace_back(std::make_shared<TensorProto>());
  dense.set_name(sparse.values().name());
  dense.set_data_type(sparse.values().data_type());
  *dense.mutable_dims() = sparse.dims();
  dense.set_raw_data(std::move(data));
  return dense;
}

llvm::Expected<ElementsAttr> TensorReader::readAs(const TensorProto &tensor,
                                                  RankedTensorType type) {
  int64_t elementBytes = getElementBytes(type.getElementType()),
          bytes = type.getNumElements() * elementBytes;
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return readExternal(tensor, type, bytes);
  std::string listed = readListed(tensor, elementBytes);
  StringRef data = rawData.lookup_or(
      &tensor, tensor.has_raw_data() ? tensor.raw_data() : listed);
  if (static_cast<int64_t>(data.size()) != bytes)
    return createStringError("it needs " + Twine(bytes) + " bytes, but has " +
                             Twine(data.size()));
  // Zero points that are all 0 spare a product its corrections, but only if the
  // compiler sees them.
  if (type.getRank() == 1 && type.getElementType().isInteger(8) &&
      !data.empty() && data.find_first_not_of('\0') == StringRef::npos)
    return cast<ElementsAttr>(Builder(context).getZeroAttr(type));
  if (rawData.contains(&tensor))
    if (ElementsAttr reference = refer(type, tensor.name(), modelPath,
                                       data.data() - modelBytes.data()))
      return reference;
  return makeAttribute(type, tensor.name(), {data.data(), data.size()});
}
