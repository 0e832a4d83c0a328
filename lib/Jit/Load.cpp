//===- Load.cpp - Runs compiled code in this process ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The runtime never links the compiler, and the compiler builds a part of the
// runtime. So only tools, which hold both, can load what they have just
// compiled.
//
//===----------------------------------------------------------------------===//

#include "Jit/Load.h"
#include "Compiler/Link.h"

using namespace mlir;
using namespace mlir::ein;

llvm::Expected<std::shared_ptr<const Executable>>
ein::loadHere(const Artifact &artifact, StringRef symbol) {
  llvm::Expected<Image> image = linkImage(artifact.object, symbol);
  if (!image)
    return image.takeError();
  image->weights = artifact.weights;
  auto files = TensorFiles::open(artifact.tensors);
  auto executable =
      files ? Executable::load(*image, artifact.signature, files->get())
            : files.getError();
  if (!executable)
    return llvm::createStringError(executable.getError().message);
  return *executable;
}
