#pragma once

// Lists of names, written as one string with '|' between them.

#include <string>
#include <string_view>
#include <vector>

namespace enc8::tools {

std::vector<std::string> alternatives(std::string_view names);

// Whether `name` is in the list. A '*' at either end of an entry stands for any text.
bool matches(std::string_view name, std::string_view patterns);

}  // namespace enc8::tools
