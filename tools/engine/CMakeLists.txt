enc8_tool_library(enc8_engine
  engine.cc facts.cc images.cc input_arrays.cc labels.cc padding.cc samples.cc sine_positions.cc
  spans.cc text_parts.cc)
target_compile_options(enc8_engine PRIVATE -O1)  # nothing here is hot
target_link_libraries(enc8_engine PUBLIC enc8_import enc8_picture enc8_text)
