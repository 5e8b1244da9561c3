#pragma once

#include <map>
#include <string>

#include "io/json_value.h"

namespace enc8::tools::tokenizing {

// What to replace, and with what.
using Rules = std::map<std::string, std::string>;

// Unpacks a precompiled_charsmap. Hugging Face looks up only short strings and takes the shortest match,
// which leaves 5,512 of SentencePiece's usual rules.
Rules read_rules(const JsonValue& charsmap);

}  // namespace enc8::tools::tokenizing
