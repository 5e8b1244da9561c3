# Turns what `enc8 inspect --json` printed into a header:
#   cmake -P write_arena_size.cmake <JSON file> <header>

file(READ ${CMAKE_ARGV3} facts)
string(JSON bytes GET "${facts}" in_place_arena_bytes)
file(WRITE ${CMAKE_ARGV4} "#pragma once\n\n#include <cstddef>\n\ninline constexpr size_t kArenaBytes = ${bytes};\n")
