// REQUIRES: target-x86
// RUN: my-opt %s --ein-to-kernels='cpu=znver3 threads=1 remarks' -o /dev/null 2>&1 \
// RUN:   | grep 'remark:' | FileCheck %s --implicit-check-not='packs lhs'

// A matrix that is read once stays in place, and is read eight rows at a time.
// CHECK: matrix-vector product; loops d0=128 k1=100000/8;
func.func @short_rows(%a: tensor<100000x128xf32>, %x: tensor<100000xf32>) -> tensor<128xf32> {
  %y = ein.einsum "ij,i->j" %a, %x : (tensor<100000x128xf32>, tensor<100000xf32>) -> tensor<128xf32>
  return %y : tensor<128xf32>
}

// CHECK: reduction; loops {{.*}} k2=100/8; 8 lanes along d1; tile 1x8
func.func @middle_axis(%a: tensor<100x100x1000xf32>) -> tensor<100x1000xf32> {
  %y = ein.einsum "ijk->ik" %a : (tensor<100x100x1000xf32>) -> tensor<100x1000xf32>
  return %y : tensor<100x1000xf32>
}

// One tile covers a row of thirteen vectors.
// CHECK: reduction; loops {{.*}} tile 1x13
func.func @whole_rows(%a: tensor<3000x40x100xf32>) -> tensor<3000x100xf32> {
  %y = ein.einsum "ijk->ik" %a : (tensor<3000x40x100xf32>) -> tensor<3000x100xf32>
  return %y : tensor<3000x100xf32>
}
