#pragma once

#include <string>
#include <string_view>

#include "vocabulary/vocabulary.h"

namespace enc8::tools::tokenizing {

// One of transformers' classes of tokenizer. The generic one takes everything from tokenizer.json. The others
// take only the vocabulary from there, and build the rest anew from tokenizer_config.json.
struct TokenizerClass {
  enum Family { kGeneric, kBert, kMpnet, kRoberta, kXlmRoberta, kCamembert, kT5 };

  Family family = kGeneric;
  std::string_view names;        // without "Fast"
  std::string_view model_types;  // that have it if no file names a class
  bool passes_token_types = false;
  std::string_view default_roles = "{}";  // as tokenizer_config.json would give them
  // The frame, as lists of roles.
  std::string_view opening;
  std::string_view between;
  std::string_view closing;
};

// The one that AutoTokenizer of transformers 5 picks. `model_type` counts where config.json names none.
Sourced<TokenizerClass> read_class(Folder& folder, const std::string& model_type);

}  // namespace enc8::tools::tokenizing
