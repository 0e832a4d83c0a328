//===- KernelOps.td - Kernels and their plans --------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef EINC_DIALECT_EINRT_KERNELOPS_TD
#define EINC_DIALECT_EINRT_KERNELOPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def EinRT_SizeAttr : AttrDef<EinRT_Dialect, "Size"> {
  let mnemonic = "size";
  let summary = "What is known of a kernel's size before the run";
  let description = [{
    The kernel is correct for every value from `min` to `max`, and is planned
    for the value `likely`.
  }];
  let parameters = (ins "int64_t":$likely,
                        DefaultValuedParameter<"int64_t", "0">:$min,
                        DefaultValuedParameter<"int64_t", "INT64_MAX">:$max);
  let assemblyFormat = "`<` struct(params) `>`";
}

def EinRT_PlanAttr : AttrDef<EinRT_Dialect, "Plan"> {
  let mnemonic = "plan";
  let summary = "Every decision on how a kernel runs";
  let description = [{
    A plan names a family of kernels, and gives the fields that the family
    defines. [plans.md](plans.md) lists them.

    ```mlir
    #einrt.plan<elementwise {lanes = {loop = 1, step = 8}, unroll = 4}>
    ```
  }];
  let parameters = (ins StringRefParameter<>:$family, "::mlir::DictionaryAttr":$fields);
  let hasCustomAssemblyFormat = 1;
}

def EinRT_KernelOp : EinRT_Op<"kernel", [
    IsolatedFromAbove, NoTerminator, SingleBlock, Symbol]> {
  let summary = "Loop nests that become one function, and the plan for them";
  let description = [{
    The arguments are buffers and scalars. The symbols of all affine maps in
    the body are the kernel's `sizes`, whose values each call supplies. With
    `if`, a call does nothing unless that expression is 1.

    A kernel that has a plan but no call pins that plan: `--ein-plan-kernels`
    gives it to the program's most similar kernel with the same loops.

    ```mlir
    einrt.kernel @scale(%x: memref<*xf32>, %a: f32, %y: memref<*xf32>)
        sizes [#einrt.size<likely = 1000>] {
      einrt.nest ()[s0] -> (s0) {
        %0 = einrt.read %x at (d0)[s0] -> (d0) : f32
        %1 = arith.mulf %0, %a : f32
        einrt.write %1 to %y at (d0)[s0] -> (d0) : f32
      }
    } plan #einrt.plan<elementwise {lanes = {loop = 0, step = 8}}>
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
      TypedArrayAttrBase<EinRT_SizeAttr, "sizes">:$sizes,
      OptionalAttr<AffineMapAttr>:$guard, OptionalAttr<EinRT_PlanAttr>:$plan);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// A kernel without calls may pin a plan, so it is never dead.
    bool canDiscardOnUseEmpty() { return false; }
  }];
}

def EinRT_NestOp : EinRT_Op<"nest", [
    HasParent<"KernelOp">, NoRegionArguments, NoTerminator, RecursiveMemoryEffects,
    SingleBlock]> {
  let summary = "Loops with the given extents, whose iterations may run in any order";
  let description = [{
    Only an `einrt.ordered_write` restricts that order.
    The dimensions of the maps in the body are the loops. The nests of one
    kernel run in order, and form a chain: the loops that each lists as `shared`
    have the same extents, and an index of them reads only what the same index
    has written.
  }];
  let arguments = (ins AffineMapAttr:$extents,
                       DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$shared);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "custom<Map>($extents) (`shared` $shared^)? $bodyRegion attr-dict";
  let extraClassDeclaration = [{
    unsigned getNumLoops() { return getExtents().getNumResults(); }
  }];
}

class EinRT_NestedOp<string mnemonic, list<Trait> traits = []>
    : EinRT_Op<mnemonic, !listconcat([HasParent<"NestOp">], traits)>;

class BufferOf<string value> : TypesMatchWith<
    "the buffer holds such elements", value, "buffer",
    "::mlir::UnrankedMemRefType::get($_self, ::mlir::Attribute())">;

defvar Element = AnyTypeOf<[AnySignlessInteger, Index, AnyFloat, AnyComplex]>;
defvar Buffer = UnrankedMemRefOf<[AnyType]>;

def EinRT_ReadOp : EinRT_NestedOp<"read"> {
  let summary = "The element of a buffer at an offset that is linear in the loops";
  let description = [{
    Nothing checks that the element exists. `constant` tells the planner that
    the buffer is a constant, which is aligned and may be packed beforehand.

    With `of`, the op reads a *word*: an integer that holds several successive
    elements of the buffer, the first in its lowest bits. The offset then counts words.

    ```mlir
    %0 = einrt.read %bytes at (d0) -> (d0) : i32 of i8
    ```
  }];
  let arguments = (ins Arg<Buffer, "", [MemRead]>:$buffer, AffineMapAttr:$map,
                       UnitAttr:$constant);
  let results = (outs Element:$result);
  let assemblyFormat = [{
    (`constant` $constant^)? $buffer `at` custom<Map>($map) attr-dict `:`
    custom<ReadTypes>(type($result), type($buffer))
  }];
  let hasVerifier = 1;
}

def EinRT_WidenPairOp : EinRT_NestedOp<"widen_pair", [Pure]> {
  let summary = "Extends each of a word's two bytes to 16 bits";
  let description = [{
    The result is a factor for the [update](plans.md#updates) `dot_i16_i16`. On a
    whole vector, this takes one instruction.

    ```mlir
    %1 = einrt.widen_pair signed %0
    ```
  }];
  let arguments = (ins I16:$bytes, UnitAttr:$is_signed);
  let results = (outs I32:$result);
  let assemblyFormat = "(`signed` $is_signed^)? $bytes attr-dict";
}

def EinRT_PositionOp : EinRT_NestedOp<"position", [Pure]> {
  let summary = "A number that is linear in the loops, as `linalg.index` is";
  let arguments = (ins AffineMapAttr:$map);
  let results = (outs Index:$result);
  let assemblyFormat = "custom<Map>($map) attr-dict";
}

def EinRT_GatherOp : EinRT_NestedOp<"gather", [BufferOf<"result">]> {
  let summary = "The element of a buffer at an offset that is linear in computed indices";
  let arguments = (ins Arg<Buffer, "", [MemRead]>:$buffer, Variadic<Index>:$indices,
                       AffineMapAttr:$map);
  let results = (outs Element:$result);
  let assemblyFormat =
      "$buffer `[` $indices `]` `at` custom<Map>($map) attr-dict `:` type($result)";
}

def EinRT_SumOp : EinRT_NestedOp<"sum", [Pure, SameOperandsAndResultType]> {
  let summary = "Combines a value, or the product of two, over some loops";
  let description = [{
    `kind` is a combining kind of the `vector` dialect. The identity may be
    combined any number of times, and serves both parts of a complex number.
    A nest has one sum, and only its factors may use its loops. Or it has two
    levels: a sum of products in `i32` or `f32`, over static loops, which only the
    factors of a sum of products in `f32` use.

    A sum of two factors names its *update* after `by`: the instruction that
    multiplies them and accumulates. [plans.md](plans.md#updates) lists those.
    An update may take each factor as a word of several narrow elements, and a
    term is then their dot product. With `swapped`, the first factor is the
    instruction's second.

    Without an update, a term is the plain product. `signed_bytes` instead says
    that two `i32` factors are words of four bytes, and for each whether those
    are signed. Either way the target's fastest instruction is used.

    ```mlir
    %2 = einrt.sum "add" identity(0.0 : f32) over [2] of %0, %1 by "fma" : f32
    %5 = einrt.sum "add" identity(0 : i32) over [2] of %3, %4 by "usdot" swapped : i32
    ```
  }];
  let arguments = (ins StrAttr:$kind, TypedAttrInterface:$identity,
                       DenseI64ArrayAttr:$loops, Variadic<Element>:$factors,
                       OptionalAttr<StrAttr>:$update, UnitAttr:$swapped,
                       OptionalAttr<DenseBoolArrayAttr>:$signed_bytes);
  let results = (outs Element:$result);
  let assemblyFormat = [{
    $kind `identity` `(` $identity `)` `over` $loops `of` $factors
    (`by` $update^)? (`swapped` $swapped^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
  let useCustomPropertiesEncoding = 1;
  let extraClassDeclaration = [{
    /// The update that the op names, or else the portable one that computes the
    /// same. It is null for one factor, and if there is no such update.
    const ::mlir::ein::Update *findUpdate();
    /// Whether the first factor is the second of that update.
    bool swapsFactors();
  }];
}

def EinRT_WriteOp : EinRT_NestedOp<"write", [BufferOf<"value">]> {
  let summary = "Stores an element, once all of the iteration's reads are done";
  let arguments = (ins Element:$value, Arg<Buffer, "", [MemWrite]>:$buffer,
                       AffineMapAttr:$map);
  let assemblyFormat = "$value `to` $buffer `at` custom<Map>($map) attr-dict `:` type($value)";
}

def EinRT_OrderedWriteOp : EinRT_NestedOp<"ordered_write", [BufferOf<"value">]> {
  let summary = "Stores an element that later iterations may read or overwrite";
  let description = [{
    This is the write of a running sum or a scatter. The listed `loops` run in
    order, the lower ones outermost. Iterations that differ in any other loop
    must not touch each other's results. The map takes the nest's loops, and then
    the computed `indices`. The kernel may have no other write, and no sum.

    ```mlir
    einrt.ordered_write %2 to %y[%row] at (d0, d1, d2) -> (d1 + d2 * 64) along [0] : f32
    ```
  }];
  let arguments = (ins Element:$value, Arg<Buffer, "", [MemWrite]>:$buffer,
                       Variadic<Index>:$indices, AffineMapAttr:$map,
                       DenseI64ArrayAttr:$loops);
  let assemblyFormat = [{
    $value `to` $buffer `[` $indices `]` `at` custom<Map>($map) `along` $loops
    attr-dict `:` type($value)
  }];
}

def EinRT_TemporaryOp : EinRT_Op<"temporary", [HasParent<"KernelOp">]> {
  let summary = "A buffer that only passes values between the nests of a chain";
  let description = [{
    Each thread holds only the part that belongs to its block of the shared loops.
  }];
  let results = (outs Res<Buffer, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "attr-dict `:` type($buffer)";
}

def EinRT_CallOp : EinRT_Op<"call", [
    AttrSizedOperandSegments, MemoryEffects<[MemRead, MemWrite]>,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs an `einrt.kernel` on row-major buffers, scalars and sizes";
  let description = [{
    ```mlir
    einrt.call @scale(%x, %a, %y) sizes [%n] : memref<?xf32>, f32, memref<?xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<AnyType>:$arguments,
                       Variadic<Index>:$sizes);
  let assemblyFormat = [{
    $kernel `(` $arguments `)` (`sizes` ` ` `[` $sizes^ `]`)? attr-dict `:` type($arguments)
  }];
}

#endif // EINC_DIALECT_EINRT_KERNELOPS_TD
