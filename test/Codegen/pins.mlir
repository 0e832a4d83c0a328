// Which kernel a pin finds. The three maps have the same loops, and the first two differ only in the
// order of operands.
// REQUIRES: target-x86
// DEFINE: %{edit} =
// DEFINE: %{plan} = sed '/^einrt.kernel/,$ {%{edit}}' %s | my-opt --ein-to-plans='cpu=x86-64-v2 threads=1' 2>&1

// The pin goes to the equal kernel alone, although the graph passes merge its repeated op.
// RUN: %{plan} | FileCheck %s --check-prefix=SECOND --implicit-check-not=warning --implicit-check-not='unroll = 7'
// SECOND: einrt.kernel @elementwise(
// SECOND: einrt.kernel @elementwise_0(
// SECOND: unroll = 7

// With other scalar ops, it goes to the most similar kernel.
// REDEFINE: %{edit} = s/math.absf/math.floor/; s/arith.subf/arith.mulf/
// RUN: %{plan} | FileCheck %s --check-prefix=THIRD --implicit-check-not=warning --implicit-check-not='unroll = 7'
// THIRD: math.floor
// THIRD: unroll = 7

// A plan must be valid for the kernel too, and this one has an epilogue that its pin lacks.
// REDEFINE: %{edit} = s/blocks = .0, 0./blocks = [0, 4]/
// RUN: %{plan} | FileCheck %s --check-prefix=REFUSED
// REFUSED: warning: the program has no kernel like @sums, so its plan is not used; one has the same loops, but there {{.*}}sum_buffer

// It holds for any likely extents.
// REDEFINE: %{edit} = s/likely = 128/likely = 1000/
// RUN: %{plan} | FileCheck %s --check-prefix=SECOND --implicit-check-not=warning --implicit-check-not='unroll = 7'

// It finds none if its guard excludes the kernel's likely extents, or if it reads in another order.
// REDEFINE: %{edit} = s/likely = 128>\]/likely = 1000>] if ()[s0] -> (0)/
// RUN: %{plan} | FileCheck %s --check-prefix=NONE --implicit-check-not='unroll = 7'
// REDEFINE: %{edit} = /einrt.read/s/-> (d0) :/-> (d0 * 2) :/
// RUN: %{plan} | FileCheck %s --check-prefix=NONE --implicit-check-not='unroll = 7'
// NONE: warning: the program has no kernel like @pin, so its plan is not used

func.func @first(%a: tensor<?xf32>) -> tensor<?xf32> {
  %b = math.absf %a : tensor<?xf32>
  %y = arith.subf %a, %b : tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @second(%a: tensor<?xf32>) -> tensor<?xf32> {
  %b = math.absf %a : tensor<?xf32>
  %y = arith.subf %b, %a : tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @third(%a: tensor<?xf32>) -> tensor<?xf32> {
  %b = math.floor %a : tensor<?xf32>
  %y = arith.subf %b, %a : tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @roots(%a: tensor<3x16xf32>) -> tensor<3xf32> {
  %sums = ein.einsum "ij->i" %a : (tensor<3x16xf32>) -> tensor<3xf32>
  %y = math.sqrt %sums : tensor<3xf32>
  return %y : tensor<3xf32>
}

einrt.kernel @sums(%a: memref<*xf32>, %y: memref<*xf32>) {
  einrt.nest () -> (3, 16) {
    %0 = einrt.read %a at (d0, d1) -> (d0 * 16 + d1) : f32
    %1 = einrt.sum "add" identity(0.0 : f32) over [1] of %0 : f32
    einrt.write %1 to %y at (d0, d1) -> (d0) : f32
  }
} plan #einrt.plan<reduction {blocks = [0, 0]}>

einrt.kernel @pin(%a: memref<*xf32>, %y: memref<*xf32>) sizes [#einrt.size<likely = 128>] {
  einrt.nest ()[s0] -> (s0) {
    %0 = einrt.read %a at (d0)[s0] -> (d0) : f32
    %1 = math.absf %0 : f32
    %2 = einrt.read %a at (d0)[s0] -> (d0) : f32
    %3 = arith.subf %1, %2 : f32
    einrt.write %3 to %y at (d0)[s0] -> (d0) : f32
  }
} plan #einrt.plan<elementwise {unroll = 7}>
