add_einc_library(Onnx
  Activations.cpp
  Elementwise.cpp
  Generators.cpp
  Import.cpp
  Indexing.cpp
  Node.cpp
  Products.cpp
  Reductions.cpp
  TensorBuilder.cpp
  TensorReader.cpp
  Views.cpp
  LINK EincDialect ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_compile_definitions(EincOnnx PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
