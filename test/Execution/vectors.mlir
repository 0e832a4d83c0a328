// The `affine` and `vector` ops that the random programs of test_vector_programs.py do not write.
// RUN: my-opt %s --ein-to-llvm | %{run} | FileCheck %s

!m = tensor<2x3xf32>
!v = vector<2x3xf32>

func.func private @affine(%x: !m, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  // Only the even iterations double the tensor.
  // CHECK: ( ( 4, 8, 12 ), ( 16, 20, 24 ) )
  %y = affine.for %i = 0 to %n iter_args(%t = %x) -> !m {
    %u = affine.if affine_set<(i) : (i mod 2 == 0)>(%i) -> !m {
      %twice = arith.addf %t, %t : !m
      affine.yield %twice : !m
    } else {
      affine.yield %t : !m
    }
    affine.yield %u : !m
  }
  %v = vector.transfer_read %y[%c0, %c0], %zero : !m, !v
  vector.print %v : !v

  // CHECK-NEXT: 21
  %buffer = memref.alloc() : memref<3x2xf32>
  %sum = affine.parallel (%i, %j) = (0, 0) to (2, 3) reduce ("addf") -> f32 {
    %e = tensor.extract %x[%i, %j] : !m
    affine.store %e, %buffer[%j, %i] : memref<3x2xf32>
    affine.yield %e : f32
  }
  vector.print %sum : f32
  // CHECK-NEXT: ( ( 2, 5 ), ( 3, 6 ) )
  %rows = affine.vector_load %buffer[1, 0] : memref<3x2xf32>, vector<2x2xf32>
  vector.print %rows : vector<2x2xf32>

  // CHECK-NEXT: ( 1, -1 )
  // CHECK-NEXT: ( -1, 4 )
  %first = vector.constant_mask [1] : vector<2xi1>
  %others = arith.constant dense<-1.0> : vector<2xf32>
  %part = vector.maskedload %buffer[%c0, %c0], %first, %others : memref<3x2xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  vector.print %part : vector<2xf32>
  vector.maskedstore %buffer[%c0, %c0], %first, %others : memref<3x2xf32>, vector<2xi1>, vector<2xf32>
  %row = vector.load %buffer[%c0, %c0] : memref<3x2xf32>, vector<2xf32>
  vector.print %row : vector<2xf32>
  return
}

func.func private @arithmetic(%v: !v, %two: index) attributes {no_inline} {
  // A masked maximum of negative numbers is negative.
  // CHECK-NEXT: ( -1, -4 )
  %mask = vector.create_mask %two, %two : vector<2x3xi1>
  %negated = arith.negf %v : !v
  %lowest = arith.constant dense<-100.0> : vector<2xf32>
  %max = vector.mask %mask {
    vector.multi_reduction <maximumf>, %negated, %lowest [1] : !v to vector<2xf32>
  } : vector<2x3xi1> -> vector<2xf32>
  vector.print %max : vector<2xf32>

  // CHECK-NEXT: ( ( 5, 14 ), ( 14, 41 ) )
  %half = arith.truncf %v : !v to vector<2x3xf16>
  %turned = vector.transpose %half, [1, 0] : vector<2x3xf16> to vector<3x2xf16>
  %zeros = arith.constant dense<0.0> : vector<2x2xf32>
  %cube = vector.create_mask %two, %two, %two : vector<2x2x3xi1>
  %gram = vector.mask %cube {
    vector.contract {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
        affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}
        %half, %turned, %zeros : vector<2x3xf16>, vector<3x2xf16> into vector<2x2xf32>
  } : vector<2x2x3xi1> -> vector<2x2xf32>
  vector.print %gram : vector<2x2xf32>

  // CHECK-NEXT: ( ( 1, 3, 6 ), ( 4, 9, 15 ) )
  %sums, %last = vector.scan <add>, %v, %lowest {inclusive = true, reduction_dim = 1 : i64} : !v, vector<2xf32>
  vector.print %sums : !v

  // The lanes that divide by zero do not trap.
  // CHECK-NEXT: ( ( 1, 1, {{.*}} ), ( 1, 1, {{.*}} ) )
  %whole = arith.fptosi %v : !v to vector<2x3xi32>
  %none = arith.constant dense<0> : vector<2x3xi32>
  %padded = arith.select %mask, %whole, %none : vector<2x3xi1>, vector<2x3xi32>
  %ratio = arith.divsi %whole, %padded : vector<2x3xi32>
  vector.print %ratio : vector<2x3xi32>

  // CHECK-NEXT: ( ( 0, 0, 0 ), ( 0, 0, 0 ) )
  %root = math.tanh %negated : !v
  %infinite = math.isinf %root : !v
  vector.print %infinite : vector<2x3xi1>
  return
}

// Offsets count in the view, and not in the tensor that it turns.
func.func private @lanes(%x: !m, %two: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %turned = ein.transpose %x axes [1, 0] : (!m) -> tensor<3x2xf32>
  %offsets = arith.constant dense<[1, 4, 99]> : vector<3xi32>
  %mask = vector.create_mask %two : vector<3xi1>
  %others = arith.constant dense<-1.0> : vector<3xf32>
  // CHECK-NEXT: ( 4, 3, -1 )
  %picked = vector.gather %turned[%c0, %c0] [%offsets], %mask, %others
      : tensor<3x2xf32>, vector<3xi32>, vector<3xi1>, vector<3xf32> into vector<3xf32>
  vector.print %picked : vector<3xf32>
  // CHECK-NEXT: ( ( 1, 4, 3 ), ( 4, 3, 6 ) )
  %y = vector.scatter %x[%c0, %c0] [%offsets], %mask, %picked : !m, vector<3xi32>, vector<3xi1>, vector<3xf32> -> !m
  %v = vector.transfer_read %y[%c0, %c0], %zero : !m, !v
  vector.print %v : !v
  return
}

func.func private @index_tensors(%x: !m, %shape: tensor<2xindex>, %axes: tensor<1xindex>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  // CHECK-NEXT: ( ( ( 1, 2 ) ), ( ( 3, 4 ) ), ( ( 5, 6 ) ) )
  %pairs = ein.reshape %x to %shape : (!m, tensor<2xindex>) -> tensor<?x?xf32>
  %y = ein.unsqueeze %pairs axes %axes : (tensor<?x?xf32>, tensor<1xindex>) -> tensor<?x?x?xf32>
  %v = vector.transfer_read %y[%c0, %c0, %c0], %zero : tensor<?x?x?xf32>, vector<3x1x2xf32>
  vector.print %v : vector<3x1x2xf32>
  // CHECK-NEXT: ( 4, 5, 6 )
  %row = tensor.gather %x[%axes] gather_dims([0]) : (!m, tensor<1xindex>) -> tensor<3xf32>
  %w = vector.transfer_read %row[%c0], %zero : tensor<3xf32>, vector<3xf32>
  vector.print %w : vector<3xf32>
  return
}

func.func @main() {
  %x = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : !m
  %v = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : !v
  %shape = arith.constant dense<[-1, 2]> : tensor<2xindex>
  %axes = arith.constant dense<1> : tensor<1xindex>
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  call @affine(%x, %c3) : (!m, index) -> ()
  call @arithmetic(%v, %c2) : (!v, index) -> ()
  call @lanes(%x, %c2) : (!m, index) -> ()
  call @index_tensors(%x, %shape, %axes) : (!m, tensor<2xindex>, tensor<1xindex>) -> ()
  return
}
