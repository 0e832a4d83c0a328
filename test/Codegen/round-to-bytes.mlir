// RUN: my-opt %s --ein-expand-math | FileCheck %s

// CHECK-LABEL: @unsigned
// CHECK: %[[ROUNDED:.*]] = llvm.call_intrinsic "llvm.lrint"
// CHECK: %[[WIDE:.*]] = arith.addi %[[ROUNDED]]
// CHECK: %[[FLOATS:.*]] = arith.sitofp %[[WIDE]]
// CHECK: %[[WITHIN:.*]] = arith.minsi
// CHECK: %[[BYTES:.*]] = arith.trunci %[[WITHIN]]
// CHECK: return %[[BYTES]], %[[FLOATS]]
func.func @unsigned(%x: vector<8xf32>) -> (vector<8xi8>, vector<8xf32>) {
  %zero = arith.constant dense<3.0> : vector<8xf32>
  %least = arith.constant dense<0.0> : vector<8xf32>
  %most = arith.constant dense<255.0> : vector<8xf32>
  %0 = math.roundeven %x : vector<8xf32>
  %1 = arith.addf %0, %zero : vector<8xf32>
  %2 = arith.maxnumf %1, %least : vector<8xf32>
  %3 = arith.minnumf %2, %most : vector<8xf32>
  %4 = arith.fptosi %3 : vector<8xf32> to vector<8xi32>
  %bytes = arith.trunci %4 : vector<8xi32> to vector<8xi8>
  %floats = arith.uitofp %bytes : vector<8xi8> to vector<8xf32>
  return %bytes, %floats : vector<8xi8>, vector<8xf32>
}

// CHECK-LABEL: @wraps_around
// CHECK-NOT: llvm.lrint
func.func @wraps_around(%x: vector<8xf32>) -> (vector<8xi8>, vector<8xf32>) {
  %zero = arith.constant dense<3.0> : vector<8xf32>
  %least = arith.constant dense<0.0> : vector<8xf32>
  %most = arith.constant dense<256.0> : vector<8xf32>
  %0 = math.roundeven %x : vector<8xf32>
  %1 = arith.addf %0, %zero : vector<8xf32>
  %2 = arith.maxnumf %1, %least : vector<8xf32>
  %3 = arith.minnumf %2, %most : vector<8xf32>
  %4 = arith.fptosi %3 : vector<8xf32> to vector<8xi32>
  %bytes = arith.trunci %4 : vector<8xi32> to vector<8xi8>
  %floats = arith.uitofp %bytes : vector<8xi8> to vector<8xf32>
  return %bytes, %floats : vector<8xi8>, vector<8xf32>
}
