//===- Compile.cpp - einc compile -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Target.h"
#include "Commands.h"
#include "Compiler/Header.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::tool;
namespace sys = llvm::sys;

static void compile();
static Command
    command("compile",
            "Compile a program to a library or object file, with a C header",
            compile);
static ProgramFlags flags(command);
static cl::list<std::string>
    hints(cl::Positional, cl::desc("[SHAPE ...], typical sizes to tune for"),
          cl::sub(command));
static cl::opt<std::string>
    output("o", cl::Required, cl::desc("The library; NAME.h goes beside it"),
           cl::value_desc("libNAME.so | NAME.o"), cl::sub(command));

static llvm::Expected<std::string> linkLibrary(StringRef object,
                                               StringRef fileName) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(sys::Process::GetEnv("CC").value_or(""), saver,
                             words);
  if (words.empty())
    words.push_back("cc");
  std::string driver = words.front();
  llvm::ErrorOr<std::string> program = sys::findProgramByName(driver);
  if (!program)
    return llvm::createStringError(
        "cannot find '" + driver +
        "' to link with; set CC, or ask for a .o file");

  SmallString<128> objectPath, libraryPath;
  std::error_code code = sys::fs::createTemporaryFile("einc", "o", objectPath);
  llvm::FileRemover objectRemover(objectPath);
  if (code || (code = sys::fs::createTemporaryFile("einc", "so", libraryPath)))
    return llvm::createStringError("cannot create a temporary file: " +
                                   code.message());
  llvm::FileRemover libraryRemover(libraryPath);
  if ((code = sys::writeFileWithEncoding(objectPath, object)))
    return llvm::createFileError(objectPath, code);

  std::string soname = "-soname=" + fileName.str();
  auto arguments = llvm::to_vector_of<StringRef>(words);
  arguments.front() = *program;
  arguments.append({"-shared", "-o", libraryPath, objectPath, "-Xlinker",
                    soname, "-Wl,--as-needed,-z,defs", "-lm"});
  if (sys::ExecuteAndWait(*program, arguments) != 0)
    return llvm::createStringError("'" + driver +
                                   "' could not link the library");
  auto library = llvm::MemoryBuffer::getFile(libraryPath);
  if (!library)
    return llvm::createFileError(libraryPath, library.getError());
  return (*library)->getBuffer().str();
}

static void compile() {
  StringRef extension = sys::path::extension(output),
            stem = sys::path::stem(output);
  if (extension != ".so" && extension != ".o")
    fail("the output's name must end in .so or .o", output);
  if (stem != "lib")
    stem.consume_front("lib");
  std::string name = makeIdentifier(stem);

  bool isLibrary = extension == ".so";
  if (isLibrary && !sys::Process::GetEnv("CC") &&
      !check(Target::get(flags.cpu)).hasHostArchitecture())
    fail("cannot link for " + flags.cpu +
             " here; ask for a .o file, or set CC to a cross compiler",
         output);

  Program program = flags.load();
  CompileOptions options = flags.getOptions();
  options.threads = flags.threads;
  options.symbol = name + "_entry";
  if (!hints.empty())
    specialize(options, program.getSignature(),
               getInputShapes(program.getSignature(), hints),
               /*onExtents=*/false);
  Artifact artifact = check(program.compile(options));
  std::string code =
      isLibrary
          ? check(linkLibrary(artifact.object, sys::path::filename(output)),
                  output)
          : artifact.object;

  SmallString<128> header(sys::path::parent_path(output));
  sys::path::append(header, stem + ".h");
  writeFiles({{output, [&](raw_ostream &os) { os << code; }, isLibrary},
              {header.str().str(), [&](raw_ostream &os) {
                 writeHeader(os, artifact.signature, name);
               }}});
}
