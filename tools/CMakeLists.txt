enc8_header_library(json single_include)

# A library of the enc8 program. Its headers are included by their path under tools/.
function(enc8_tool_library name)
  add_library(${name} STATIC ${ARGN})
  enc8_warnings(${name})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/tools)
  target_compile_definitions(${name} PUBLIC _FILE_OFFSET_BITS=64)
endfunction()

add_subdirectory(io)
add_subdirectory(picture)
add_subdirectory(checkpoint)
add_subdirectory(vocabulary)
add_subdirectory(import)

enc8_tool_library(enc8_convert convert/c_header.cc convert/convert.cc convert/quantize.cc convert/transforms.cc
  convert/word_piece.cc)
target_include_directories(enc8_convert PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(enc8_convert PUBLIC enc8_import enc8_schema)

enc8_tool_library(enc8_reference reference/accuracy.cc reference/arithmetic.cc reference/reference.cc)
target_link_libraries(enc8_reference PUBLIC enc8_import)

add_subdirectory(cli)

add_executable(enc8_products EXCLUDE_FROM_ALL benchmarks/products.cc)
enc8_warnings(enc8_products)
target_link_libraries(enc8_products PRIVATE enc8_cli)
