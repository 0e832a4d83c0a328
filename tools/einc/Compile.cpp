//===- Compile.cpp - einc compile -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Target.h"
#include "Commands.h"
#include "Compiler/Header.h"
#include "Profile/Profile.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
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

static cl::opt<bool>
    separatesWeights("separate-weights",
                     cl::desc("Write the weights to NAME.weights, which the "
                              "library reads from its own folder"),
                     cl::sub(command));
static cl::opt<bool> tunes("tune",
                           cl::desc("Time each kernel's plans here, and pin "
                                    "the fastest in NAME.tuned.mlir"),
                           cl::sub(command));
static cl::opt<unsigned>
    candidates("candidates",
               cl::desc("The most plans of a kernel that --tune times"),
               cl::value_desc("n"), cl::init(24), cl::sub(command));

/// Replaces a program by the same with pinned plans.
static void tuneProgram(Program &program, const CompileOptions &options) {
  if (candidates == 0)
    fail("--candidates must be at least 1");
  RepeatedCall call(
      getInputs(program.getSignature(), hints, /*allowShapes=*/true),
      flags.getOptions().threads, flags.file);
  Tuning tuning = check(tune(program, options, call, candidates));
  llvm::outs() << llvm::formatv(
      "kernels  {0:F4} ms, and {1:F4} ms once tuned\n",
      tuning.secondsBefore * 1e3, tuning.secondsAfter * 1e3);
  program = check(Program::parse(
      llvm::MemoryBuffer::getMemBufferCopy(tuning.source, flags.file),
      program.getSignature().name));
}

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
      check(describeMachine(flags.cpu)).architecture !=
          check(describeMachine("native")).architecture)
    fail("cannot link for " + flags.cpu +
             " here; ask for a .o file, or set CC to a cross compiler",
         output);

  Program program = flags.load(hints);
  CompileOptions options = flags.getOptions();
  options.threads = flags.threads;
  options.symbol = name + "_entry";
  if (!hints.empty())
    specialize(options, program.getSignature(),
               getInputShapes(program.getSignature(), hints),
               /*onExtents=*/false);
  if (tunes)
    tuneProgram(program, options);
  if (separatesWeights)
    options.weightFile = (stem + ".weights").str();
  Artifact artifact = compileVisibly(program, options, Threads::Included);
  std::string code = std::move(artifact.object);
  if (isLibrary)
    code =
        check(linkLibrary(std::exchange(code, {}), sys::path::filename(output)),
              output);

  auto getPath = [&](StringRef ending) {
    SmallString<128> path(sys::path::parent_path(output));
    sys::path::append(path, stem + ending);
    return path.str().str();
  };
  std::vector<OutputFile> files{
      {output, [&](raw_ostream &os) { os << code; }, isLibrary},
      {getPath(".h"),
       [&](raw_ostream &os) { writeHeader(os, artifact.signature, name); }}};
  if (separatesWeights)
    files.push_back({getPath(".weights"),
                     [&](raw_ostream &os) { os << artifact.weightFile; }});
  if (tunes)
    files.push_back({getPath(".tuned.mlir"), [&](raw_ostream &os) {
                       os << program.getSource().getBuffer();
                     }});
  writeFiles(files);
}
