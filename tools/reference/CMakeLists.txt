enc8_tool_library(enc8_reference
  accuracy.cc arithmetic.cc detector.cc head.cc layer.cc reference.cc resnet.cc stem.cc)
# With unroll-and-jam, GCC leaves the matrix product scalar and three times as slow.
target_compile_options(enc8_reference PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-loop-unroll-and-jam>)
target_link_libraries(enc8_reference PUBLIC enc8_import)
