// A transform script that tiles a product, fuses the einsum before it into the tiles, and cuts its sum.
//
//   my-opt examples/schedule.mlir --transform-interpreter

!Rows = tensor<256x512xf32>
!Weights = tensor<512x512xf32>
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  func.func @main(%x: !Rows, %up: !Weights, %down: !Weights) -> !Rows {
    %h = ein.einsum "bi,ih->bh" %x, %up : (!Rows, !Weights) -> !Rows
    %y = ein.einsum "bh,ho->bo" %h, %down {last} : (!Rows, !Weights) -> !Rows
    return %y : !Rows
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %last = transform.structured.match attributes {last} in %root : (!op) -> !op
    %tile, %rows = transform.structured.fuse %last tile_sizes [32] : (!op) -> (!op, !op)
    %zero, %piece, %total, %pieces = transform.structured.tile_reduction_using_forall %tile
        by num_threads = [0, 0, 4] : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
