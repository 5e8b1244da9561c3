#pragma once

#include <string>
#include <string_view>

namespace enc8::tools {

// Makes text from a file safe for a terminal. Control characters, newline and tab among them, and characters
// that reorder text become \xNN or \uNNNN, as does each byte of invalid UTF-8. Applying it twice changes
// nothing more.
std::string printable(std::string_view text);

}  // namespace enc8::tools
