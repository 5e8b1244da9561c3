#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "vocabulary/pipeline.h"

namespace enc8::tools::tokenizing {

// A token that is found in a text before it is cut into words.
struct AddedToken {
  uint32_t id = 0;
  bool normalized = false;  // looked for in the normalized text, not in the raw one
  bool special = false;
  bool strips_left = false;
  bool strips_right = false;
};

struct AddedTokens {
  std::map<std::string, AddedToken> by_text;
  // The text of each special token, under a key such as "cls_token".
  std::map<std::string, std::string> roles;
};

// Files give a token as its text alone, or as an object with the text and its options.
const std::string& text_of(const JsonValue& token);

// The id of a token in added_tokens_decoder, from its key.
uint32_t parse_id(const std::string& key, const JsonValue& token);

// Merges the four files that can declare them, as AutoTokenizer does.
AddedTokens read_added_tokens(Folder& folder, const Pipeline& pipeline);

}  // namespace enc8::tools::tokenizing
