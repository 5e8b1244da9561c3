enc8_header_library(json single_include)

# A library of the enc8 program. Its headers are included by their path under tools/.
function(enc8_tool_library name)
  add_library(${name} STATIC ${ARGN})
  enc8_warnings(${name})
  enc8_unity(${name})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/tools)
  target_compile_definitions(${name} PUBLIC _FILE_OFFSET_BITS=64)
endfunction()

add_subdirectory(io)
add_subdirectory(picture)
add_subdirectory(checkpoint)
add_subdirectory(vocabulary)
add_subdirectory(import)
add_subdirectory(convert)
add_subdirectory(reference)
add_subdirectory(engine)
add_subdirectory(cli)
if(ENC8_PYTHON)
  add_subdirectory(module)
endif()

# With sanitizers, optimizing these takes far longer than it saves their tests.
foreach(name checkpoint cli engine import vocabulary)
  target_compile_options(enc8_${name} PRIVATE $<$<CONFIG:Instrumented>:-O0>)
endforeach()

add_executable(enc8_products EXCLUDE_FROM_ALL benchmarks/products.cc)
enc8_warnings(enc8_products)
target_link_libraries(enc8_products PRIVATE enc8_cli)

# Never built here; this puts it in compile_commands.json for clang-tidy.
add_library(enc8_block_counter OBJECT EXCLUDE_FROM_ALL benchmarks/block_counter.cc)

add_executable(enc8_tokenizing EXCLUDE_FROM_ALL benchmarks/tokenizing.cc)
enc8_warnings(enc8_tokenizing)
target_link_libraries(enc8_tokenizing PRIVATE enc8_convert enc8_text)
