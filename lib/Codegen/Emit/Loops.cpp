//===- Loops.cpp - Loops in steps, and their remainders -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Emit/Loops.h"

using namespace mlir;
using namespace mlir::ein;
using namespace mlir::ein::codegen;

std::optional<AxisSizes> codegen::getRemainders(KernelBuilder &builder,
                                                Extent extent, int64_t step) {
  if (llvm::all_of(extent.getPolynomial().getTerms(), [&](const Summand &term) {
        return term.coefficient % step == 0;
      }))
    return AxisSizes();
  AxisSizes values = builder.getValues(extent), remainders;
  if (values.empty() && step == 2)
    return AxisSizes{1};
  for (int64_t value : values)
    if (value % step != 0 && !llvm::is_contained(remainders, value % step))
      remainders.push_back(value % step);
  return values.empty() ? std::nullopt : std::optional(remainders);
}

KernelBuilder::Values codegen::forEachStep(
    KernelBuilder &builder, Extent extent, int64_t step, ValueRange initial,
    function_ref<KernelBuilder::Values(Extent, Extent, ValueRange)> body,
    int64_t maxUnrolled) {
  Extent iterations = builder.let(extent / step);
  KernelBuilder::Values carried = builder.loop(
      iterations, initial,
      [&](Extent iteration, ValueRange values) {
        return body(iteration * step, builder.constant(step), values);
      },
      maxUnrolled);
  std::optional<AxisSizes> remainders = getRemainders(builder, extent, step);
  if (remainders && remainders->empty())
    return carried;
  Extent rest = extent - iterations * step;
  return builder.when(gt(rest, 0), carried, [&] {
    bool isKnown = remainders && remainders->size() == 1;
    return body(iterations * step,
                isKnown ? builder.constant(remainders->front())
                        : builder.let(rest, 1),
                carried);
  });
}

void codegen::forEachStep(KernelBuilder &builder, Extent extent, int64_t step,
                          function_ref<void(Extent, Extent)> body,
                          int64_t maxUnrolled) {
  forEachStep(
      builder, extent, step, {},
      [&](Extent start, Extent count, ValueRange) {
        body(start, count);
        return KernelBuilder::Values();
      },
      maxUnrolled);
}

void codegen::forEachRaggedStep(KernelBuilder &builder, Extent extent,
                                int64_t step,
                                function_ref<void(Extent, Extent)> body) {
  bool isEven = getRemainders(builder, extent, step) == AxisSizes();
  builder.loop(builder.let(ceilDiv(extent, step)), [&](Extent iteration) {
    body(iteration * step,
         isEven ? builder.constant(step)
                : builder.let(minOf(extent - iteration * step, step), 1));
  });
}
