//===- Preparer.cpp - Runs the programs that prepare weights --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Preparer.h"

#include <cfenv>

using namespace mlir;
using namespace mlir::ein;

MaybeError Preparer::operator()(const PreparedTensor &tensor,
                                ArrayRef<const char *> arguments,
                                char *result) {
  std::shared_ptr<const Executable> &code = compiled[tensor.program];
  if (!code) {
    CompileOptions options;
    options.threads = 1;
    // Its einsums were merged with those of the model, if the model allows it.
    options.reassociate = false;
    auto loaded =
        compile({"preparation", /*entry=*/"", tensor.program}, options);
    if (!loaded)
      return loaded.getError();
    code = std::move(*loaded);
  }

  Signature signature = code->getSignature();
  std::vector<EincBuffer> inputs;
  for (auto [bytes, type] : llvm::zip(arguments, signature.arguments))
    inputs.push_back({const_cast<char *>(bytes), type.shape.data()});
  EincBuffer output{result, signature.results.front().shape.data()};
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  MaybeError error = code->run(
      inputs.data(), &output,
      {/*threads=*/1, /*interrupt=*/nullptr, /*keepsWorkspace=*/false});
  std::fesetenv(&callers);
  return error;
}
