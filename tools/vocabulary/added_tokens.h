#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "vocabulary/folder.h"
#include "vocabulary/pipeline.h"

namespace enc8::tools::wordpiece {

// A token that is found in a text before it is cut into words.
struct AddedToken {
  uint32_t id = 0;
  bool normalized = false;    // looked for in the normalized text, not in the raw one
  bool takes_spaces = false;  // lstrip or rstrip
};

struct AddedTokens {
  std::map<std::string, AddedToken> by_text;
  // The text of each special token, under a key such as "cls_token".
  std::map<std::string, std::string> roles;
};

// Merges the four files that can declare them, as AutoTokenizer does.
AddedTokens read_added_tokens(Folder& folder, const Pipeline& pipeline);

}  // namespace enc8::tools::wordpiece
