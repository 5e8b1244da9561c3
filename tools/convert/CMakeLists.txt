enc8_tool_library(enc8_convert
  c_header.cc convert.cc model_file.cc patch_projection.cc quantize.cc quantized_layer.cc transforms.cc stored_tokenizer.cc write_head.cc
  quantized_convolution.cc rounding_refiner.cc shaped_rounding.cc synthetic_inputs.cc synthetic_run.cc
  write_detector.cc write_layer.cc write_stem.cc writer.cc)
# The runtime's own code packs the weights and takes the checksum.
target_include_directories(enc8_convert PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(enc8_convert PUBLIC enc8_import enc8_schema PRIVATE enc8_reference enc8_text)
