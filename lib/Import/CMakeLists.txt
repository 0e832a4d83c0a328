add_einc_library(Onnx
  Builder/Tensor.cpp
  Builder/TensorBuilder.cpp
  Layers/Activations.cpp
  Layers/Attention.cpp
  Layers/BlockWeights.cpp
  Layers/Indexing.cpp
  Layers/Normalization.cpp
  Layers/Products.cpp
  Layers/Quantization.cpp
  Layers/Resize.cpp
  Layers/RoundedRows.cpp
  Layers/Windows.cpp
  Onnx/Activations.cpp
  Onnx/Attention.cpp
  Onnx/Branches.cpp
  Onnx/Elementwise.cpp
  Onnx/Generators.cpp
  Onnx/GraphImporter.cpp
  Onnx/Import.cpp
  Onnx/Indexing.cpp
  Onnx/Lookups.cpp
  Onnx/Node.cpp
  Onnx/Normalization.cpp
  Onnx/Operators.cpp
  Onnx/Products.cpp
  Onnx/Quantization.cpp
  Onnx/QuantizedOperators.cpp
  Onnx/Reductions.cpp
  Onnx/Resize.cpp
  Onnx/Signature.cpp
  Onnx/TensorReader.cpp
  Onnx/Views.cpp
  Onnx/Windows.cpp
  LINK EincDialect EincWeights ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_include_directories(EincOnnx PRIVATE .)
target_compile_definitions(EincOnnx PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
