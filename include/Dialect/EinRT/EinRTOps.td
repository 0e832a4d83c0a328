//===- EinRTOps.td - What ein programs need at run time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EINRT_EINRTOPS_TD
#define EINC_DIALECT_EINRT_EINRTOPS_TD

include "Dialect/Ein/EinInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def EinRT_Dialect : Dialect {
  let name = "einrt";
  let cppNamespace = "::mlir::einrt";
  let summary = "Checks, strided views, kernels and their launches";
  let useDefaultAttributePrinterParser = 1;
  let description = [{
    The passes create these ops on the way from `ein` to LLVM. Programs need not
    hold any, though the output of `--ein-optimize` has `einrt.assert`.
  }];
}

class EinRT_Op<string mnemonic, list<Trait> traits = []>
    : Op<EinRT_Dialect, mnemonic, traits>;

def EinRT_AssertOp : EinRT_Op<"assert", [
    MemoryEffects<[MemWrite]>, DeclareOpInterfaceMethods<ShapeRuleOpInterface>]> {
  let summary = "Ends the program with a located error unless a condition holds";
  let description = [{
    The message is the op's location, then `pieces` with one of `numbers`
    between each two. Unlike `cf.assert`, it does not abort a host process.

    ```mlir
    einrt.assert %fits, ["extent ", " is not 4"](%n)
    ```
  }];
  let arguments = (ins I1:$condition, StrArrayAttr:$pieces, Variadic<Index>:$numbers);
  let assemblyFormat = "$condition `,` $pieces (`(` $numbers^ `)`)? attr-dict";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
  let builders = [
    OpBuilder<(ins "::mlir::ein::ExtentBuilder &":$extents,
                   "const ::mlir::ein::Requirement &":$requirement)>
  ];
  let extraClassDeclaration = [{
    /// The pieces, the first of them led by the location.
    SmallVector<std::string> getLocatedPieces();
  }];
}

def EinRT_DeclareResultsOp : EinRT_Op<"declare_results", [MemoryEffects<[MemWrite]>]> {
  let summary = "Marks the point at which an entry point knows its results' shapes";
  let description = [{
    `extents` lists the extents of all results. A query reports them, and a run
    checks that the caller's buffers have them, or asks the caller for buffers.

    ```mlir
    einrt.declare_results [%rows, %columns]
    ```
  }];
  let arguments = (ins Variadic<Index>:$extents);
  let assemblyFormat = "` ` `[` $extents `]` attr-dict";
}

def EinRT_WorkspaceOp : EinRT_Op<"workspace", [MemoryEffects<[MemWrite]>]> {
  let summary = "Memory for intermediates, which the caller may supply";
  let description = [{
    A query for shapes reports the size, and ends here, unless the workspace is
    `extra`. Those hold what is computed before the results' shapes are known,
    and what gets its size only afterwards.

    ```mlir
    %space = einrt.workspace %bytes : memref<?xi8>
    ```
  }];
  let arguments = (ins Index:$bytes, UnitAttr:$extra);
  let results = (outs MemRefRankOf<[I8], [1]>:$buffer);
  let assemblyFormat = "(`extra` $extra^)? $bytes attr-dict `:` type($buffer)";
}

def EinRT_ResultOp : EinRT_Op<"result", [MemoryEffects<[MemWrite]>]> {
  let summary = "The start of the caller's buffer for a result";
  let description = [{
    It must follow `einrt.declare_results`, before which the buffer may not
    exist.

    ```mlir
    %start = einrt.result 0 : memref<f32>
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$position);
  let results = (outs MemRefRankOf<[AnyType], [0]>:$buffer);
  let assemblyFormat = "$position attr-dict `:` type($buffer)";
}

def EinRT_ViewOp : EinRT_Op<"view", [
    Pure, AttrSizedOperandSegments, AllElementTypesMatch<["source", "result"]>,
    DeclareOpInterfaceMethods<ShapeRuleOpInterface>,
    DeclareOpInterfaceMethods<StridedViewOpInterface>]> {
  let summary = "Strided elements of a row-major tensor";
  let description = [{
    Element `(i, j)` is the source's element number
    `offset + i * strides[0] + j * strides[1]`; nothing checks that it exists.
    Without offset and strides, the view is row-major. The op bufferizes to a
    `memref.reinterpret_cast`, and never to a copy.

    ```mlir
    %t = einrt.view %x sizes [%n, %m] offset %c0 strides [%c1, %n]
        : tensor<?x?xf32> to tensor<?x?xf32>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$source, Variadic<Index>:$sizes,
                       Optional<Index>:$offset, Variadic<Index>:$strides);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source `sizes` ` ` `[` $sizes `]` (`offset` $offset^ `strides` ` ` `[` $strides `]`)?
    attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
}

def EinRT_ThreadsOp : EinRT_Op<"threads", [Pure]> {
  let summary = "How many threads this run may use, at least 1";
  let results = (outs Index:$count);
  let assemblyFormat = "attr-dict";
}

def EinRT_LaunchOp : EinRT_Op<"launch", [AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs the parts of a kernel, in parallel";
  let description = [{
    Calls the kernel once for each part, with the arguments, the part's number
    and the number of parts. A memref is passed as the address of its first
    element. With `serial`, there is at most one part, and no thread pool.

    Each part may get a thread, unless `on` bounds their number. The kernel then
    also takes the number of its thread, which is below that bound and can index
    scratch memory. Thread `i` takes the `i`th contiguous share of the parts,
    and then steals from the others. The caller's limit on threads holds too, so
    a part may never wait for one that has not begun.

    ```mlir
    einrt.launch @kernel[%parts on %threads](%a, %b, %n) : memref<?xf32>, memref<?xf32>, index
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Index:$parts,
                       Optional<Index>:$threads, Variadic<AnyType>:$arguments,
                       UnitAttr:$serial);
  let assemblyFormat = [{
    (`serial` $serial^)? $kernel `[` $parts (`on` $threads^)? `]` `` `(` $arguments `)`
    attr-dict `:` type($arguments)
  }];
}

def EinRT_CountPackedOp : EinRT_Op<"count_packed", [MemoryEffects<[MemWrite]>]> {
  let summary = "Reports how many bytes a part of a kernel has packed";
  let description = [{
    `benchmarks/scaling.py` prints their sum. Only code that runs under Einc's
    runtime reports them, and elsewhere the op does nothing.
  }];
  let arguments = (ins I64:$bytes);
  let assemblyFormat = "$bytes attr-dict";
}

include "Dialect/EinRT/KernelOps.td"

#endif // EINC_DIALECT_EINRT_EINRTOPS_TD
