#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace enc8::tools {

// Makes text from a file safe for a terminal. Control characters, newline and tab among them, and characters
// that reorder text become \xNN or \uNNNN, as does each byte of invalid UTF-8. Applying it twice changes
// nothing more.
std::string printable(std::string_view text);

// A name for a message: printable, in double quotes, and cut off if it is absurdly long.
std::string quote(std::string_view name);

// The length of the longest prefix that is valid UTF-8.
size_t valid_utf8_length(std::string_view text);

}  // namespace enc8::tools
