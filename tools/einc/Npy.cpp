//===- Npy.cpp - NumPy's file format --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Npy.h"
#include "Support/Limits.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::ein;
using llvm::createStringError;
using llvm::formatv;

constexpr llvm::StringLiteral kMagic = "\x93NUMPY";

namespace {
struct Header {
  TensorSpec type;
  bool isBigEndian = false;
  bool isColumnMajor = false;
};
} // namespace

/// The part of a key's value that the pattern's group matches.
static std::optional<StringRef> findValue(StringRef dictionary, StringRef key,
                                          StringRef pattern) {
  SmallVector<StringRef> groups;
  llvm::Regex entry(
      ("['\"]" + key + "['\"][[:space:]]*:[[:space:]]*" + pattern).str());
  return entry.match(dictionary, &groups) ? std::optional(groups[1])
                                          : std::nullopt;
}

static llvm::Expected<Element> parseElement(StringRef descr) {
  StringRef code = descr.ltrim("<>=|");
  if (code.starts_with("O"))
    return createStringError(
        "expected an array of numbers, but it holds pickled Python objects");
  for (const ElementInfo &info : getAllElements())
    if (code == (Twine(info.kind) + Twine(info.bytes)).str())
      return info.element;
  return createStringError("expected booleans, integers, floats or complex "
                           "numbers of up to 64 bits, but the dtype is '" +
                           descr + "'");
}

static llvm::Expected<Header> parseHeader(StringRef text) {
  if (findValue(text, "descr", "(\\[)"))
    return createStringError(
        "expected an array of numbers, but the dtype is structured");
  std::optional<StringRef> descr =
      findValue(text, "descr", "['\"]([[:graph:]]{1,16})['\"][[:space:]]*[,}]");
  std::optional<StringRef> order =
      findValue(text, "fortran_order", "(True|False)");
  std::optional<StringRef> shape =
      findValue(text, "shape", "\\(([-0-9L,[:space:]]*)\\)");
  if (!descr || !order || !shape)
    return createStringError("expected 'descr', 'fortran_order' and 'shape' in "
                             "the header, but it is damaged");
  Header header;
  header.isBigEndian = descr->starts_with(">");
  header.isColumnMajor = *order == "True";
  if (llvm::Error error = parseElement(*descr).moveInto(header.type.element))
    return error;
  SmallVector<StringRef> entries;
  llvm::SplitString(*shape, entries, ", L\t\r\n");
  if (entries.size() > kMaxRank)
    return createStringError(
        formatv("rank {0} is over the limit of {1}", entries.size(), kMaxRank));
  for (StringRef entry : entries)
    if (int64_t &size = header.type.shape.emplace_back();
        entry.getAsInteger(10, size) || size < 0)
      return createStringError(
          "expected extents from 0 to the limit of int64, but the shape is (" +
          *shape + ")");
  return header;
}

static llvm::Error readExactly(ByteSource read, char *bytes, size_t size,
                               StringRef what) {
  llvm::Expected<size_t> count = read(bytes, size);
  if (!count)
    return count.takeError();
  if (*count < size)
    return createStringError(
        formatv("expected {0} bytes of {1}, but the file ends after {2}", size,
                what, *count));
  return llvm::Error::success();
}

/// Gives the header's text, and adds all the bytes that it read to `position`.
static llvm::Expected<std::string> readHeaderText(ByteSource read,
                                                  uint64_t &position) {
  constexpr uint32_t kMaxHeaderBytes = 1 << 20;
  char start[8] = {}, length[4] = {};
  llvm::Expected<size_t> count = read(start, sizeof(start));
  if (!count)
    return count.takeError();
  StringRef magic(start, *count);
  if (magic.size() < sizeof(start) || !magic.starts_with(kMagic))
    return createStringError(Twine("expected a .npy file, but this is ") +
                             (magic.empty() ? "an empty one"
                              : magic.starts_with("PK")
                                  ? "a zip archive, such as .npz"
                              : magic.starts_with("\x80") ? "a pickle"
                                                          : "another kind"));
  int version = static_cast<uint8_t>(start[6]);
  if (version < 1 || version > 3)
    return createStringError(
        formatv("expected format version 1, 2 or 3, but it is {0}", version));
  size_t lengthBytes = version == 1 ? 2 : 4;
  if (llvm::Error error =
          readExactly(read, length, lengthBytes, "header length"))
    return error;
  uint32_t size = llvm::support::endian::read32le(length);
  if (size > kMaxHeaderBytes)
    return createStringError(
        formatv("expected a header of at most {0} bytes, but it claims {1}",
                kMaxHeaderBytes, size));
  std::string text(size, ' ');
  if (llvm::Error error = readExactly(read, text.data(), size, "header"))
    return error;
  position += sizeof(start) + lengthBytes + size;
  return text;
}

static void normalizeElements(Array &array, bool isBigEndian) {
  const ElementInfo &info = getInfo(array.type.element);
  MutableArrayRef<char> bytes(array.memory.data(), array.memory.size());
  int64_t word = info.kind == 'c' ? info.bytes / 2 : info.bytes;
  if (isBigEndian)
    for (char *first = bytes.begin(); first != bytes.end(); first += word)
      std::reverse(first, first + word);
  if (info.element == Element::I1)
    for (char &byte : bytes)
      byte = static_cast<char>(byte != 0);
}

static llvm::Expected<Array> toRowMajor(const Array &source) {
  llvm::Expected<Array> result = Array::allocate(source.type);
  if (!result)
    return result;
  const Sizes &shape = source.type.shape;
  int64_t bytes = getInfo(source.type.element).bytes, from = 0;
  Sizes index(shape.size()), strides{bytes};
  for (int64_t size : shape)
    strides.push_back(strides.back() * size);
  for (int64_t to = 0; to < source.memory.size(); to += bytes) {
    std::memcpy(result->memory.data() + to, source.memory.data() + from, bytes);
    for (size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis])
        break;
      index[axis] = 0;
      from -= strides[axis + 1];
    }
  }
  return result;
}

llvm::Expected<Array> ein::readNpy(ByteSource read,
                                   std::optional<uint64_t> fileBytes) {
  uint64_t position = 0;
  std::string text;
  Header header;
  if (llvm::Error error = readHeaderText(read, position).moveInto(text))
    return error;
  if (llvm::Error error = parseHeader(text).moveInto(header))
    return error;
  Result<int64_t> size = countBytes(header.type);
  if (!size)
    return createStringError(size.getError().message);
  int64_t bytes = *size;
  if (fileBytes && *fileBytes - position != static_cast<uint64_t>(bytes))
    return createStringError(
        formatv("expected {0} bytes of data for a {1}, but the file has {2}",
                bytes, header.type.str(), *fileBytes - position));
  Array array;
  if (llvm::Error error = Array::allocate(header.type).moveInto(array))
    return error;
  if (llvm::Error error = readExactly(read, array.memory.data(), bytes, "data"))
    return error;
  normalizeElements(array, header.isBigEndian);
  if (header.isColumnMajor)
    return toRowMajor(array);
  return array;
}

llvm::Expected<Array> ein::readNpyFile(StringRef path) {
  namespace fs = llvm::sys::fs;
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  llvm::scope_exit close([&] { fs::closeFile(*file); });
  fs::file_status status;
  bool hasSize = !fs::status(*file, status) && fs::is_regular_file(status);
  auto read = [&](char *bytes, size_t size) -> llvm::Expected<size_t> {
    size_t done = 0;
    for (size_t count = 1; count > 0 && done < size; done += count)
      if (llvm::Error error =
              fs::readNativeFile(*file, {bytes + done, size - done})
                  .moveInto(count))
        return error;
    return done;
  };
  return readNpy(read,
                 hasSize ? std::optional(status.getSize()) : std::nullopt);
}

void ein::writeNpy(raw_ostream &os, const Array &array) {
  constexpr size_t kPrefixBytes = 10, kAlignment = 64;
  const ElementInfo &info = getInfo(array.type.element);
  std::string text =
      formatv("{{'descr': '<{0}{1}', 'fortran_order': False, 'shape': (",
              info.kind, info.bytes);
  for (int64_t size : array.type.shape)
    text += std::to_string(size) + ", ";
  text += ")}";
  text.resize(llvm::alignTo(kPrefixBytes + text.size() + 1, kAlignment) -
                  kPrefixBytes - 1,
              ' ');
  os << kMagic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(os, text.size() + 1,
                                         llvm::endianness::little);
  os << text << '\n' << StringRef(array.memory.data(), array.memory.size());
}
