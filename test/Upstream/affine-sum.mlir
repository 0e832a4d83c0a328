// Upstream's parser takes the first sum for a remainder. The tools refuse that text, however it is
// spelled, and take the sums that it reads right.

// RUN: split-file %s %t
// RUN: mlir-opt %t/misread.mlir | FileCheck %s --check-prefix=UPSTREAM
// UPSTREAM: (d0 mod s0)

// RUN: not einc run %t/misread.mlir 2>&1 | FileCheck %s --check-prefix=MISREAD
// RUN: not my-opt %t/misread.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix=MISREAD
// RUN: not test -e %t/out
// MISREAD: misread.mlir:2:45: error: MLIR would misread this sum

//--- misread.mlir
func.func @main(%d: index, %s: index) -> index {
  %y = affine.apply affine_map<(d)[s] -> (d + ((d floordiv s) * s - 1))>(%d)[%s]
  return %y : index
}

// RUN: not my-opt %t/constant.mlir 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: not my-opt %t/reordered.mlir 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: not my-opt %t/negated.mlir 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: not my-opt %t/load.mlir 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: error: MLIR would misread this sum

//--- constant.mlir
#map = affine_map<(d) -> (d + 2 + (4 * (d floordiv 4) - 1))>

//--- reordered.mlir
#set = affine_set<(d)[s, t] : (t + d + // The sum goes on.
                               (-1 + s * ((d + t) floordiv s)) >= 0)>

//--- negated.mlir
#map = affine_map<(d)[s] -> (d - -(d floordiv s * s - 1))>

//--- load.mlir
func.func @load(%m: memref<?xf32>, %d: index, %s: index) -> f32 {
  %x = affine.load %m[%d + (symbol(%s) * (%d floordiv symbol(%s)) - 1)] : memref<?xf32>
  return %x : f32
}

// RUN: einc run %t/right.mlir | FileCheck %s --check-prefix=RIGHT
// RUN: einc run %t/right.mlir --no-optimize | FileCheck %s --check-prefix=RIGHT
// RIGHT: [12, 8, 11, 1, 12]

//--- right.mlir
// d + ((d floordiv s) * s - 1)
func.func @main() -> tensor<5xindex> attributes {note = "\" d + ((d floordiv s) * s - 1)"} {
  %d = arith.constant 7 : index
  %s = arith.constant 3 : index
  %plain = affine.apply affine_map<(d)[s] -> (d + (d floordiv s) * s - 1)>(%d)[%s]
  %other = affine.apply affine_map<(d)[s] -> (s + ((d floordiv s) * s - 1))>(%d)[%s]
  %two = affine.apply affine_map<(d)[s] -> (d + ((d floordiv s) * s - 2))>(%d)[%s]
  %rest = affine.apply affine_map<(d)[s] -> (d - (d floordiv s) * s)>(%d)[%s]
  %part = affine.apply affine_map<(d)[s] -> ((d floordiv s) * s - 1)>(%d)[%s]
  %joined = affine.apply affine_map<(d, e) -> (d + e)>(%d, %part)
  %y = tensor.from_elements %plain, %other, %two, %rest, %joined : tensor<5xindex>
  return %y : tensor<5xindex>
}
