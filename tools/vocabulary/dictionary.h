#pragma once

#include <string>
#include <vector>

#include "vocabulary/tokenizer_table.h"

namespace enc8::tools::tokenizing {

// The trie finds the `keys`, each of which is the string of its number. A key that is empty or has the byte
// 255 is left out, since no text can hold it.
PackedDictionary pack_dictionary(const std::vector<std::string>& strings, const TokenIds& keys = {});

}  // namespace enc8::tools::tokenizing
