enc8_fetch(catch2)
add_library(enc8_catch2 STATIC ${enc8_catch2_SOURCE_DIR}/extras/catch_amalgamated.cpp)
target_include_directories(enc8_catch2 SYSTEM PUBLIC ${enc8_catch2_SOURCE_DIR}/extras)
target_compile_options(enc8_catch2 PRIVATE -O0 -Wno-psabi)

# enc8_test(<name> SOURCES ... LIBRARIES ...) makes the program test_<name> and the CTest test <name>.
function(enc8_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${test_SOURCES})
  enc8_warnings(test_${name})
  target_compile_options(test_${name} PRIVATE -O1)  # Catch2's macros are slow to optimize
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE ENC8_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(test_${name} PRIVATE enc8_catch2 ${test_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

add_subdirectory(io)
add_subdirectory(checkpoint)
add_subdirectory(text)
