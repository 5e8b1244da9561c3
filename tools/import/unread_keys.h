#pragma once

// Every key that an import has not read is known to be harmless, or refused by name. Which it is depends on
// what reads the file:
//
// - A library that takes some keys and ignores the rest. An import reads or lists all that it takes, so the
// rest
//   are harmless, unless a later version wrote the file.
// - A library that hands every key to a constructor, or code that is unknown. Any other key is refused.

#include <string_view>

#include "import/reading.h"

namespace enc8::tools {

struct Library {
  std::string_view name;
  int major_version, minor_version;  // the latest whose source these lists follow
};

inline constexpr Library kTransformers = {"transformers", 5, 17};
inline constexpr Library kSentenceTransformers = {"sentence-transformers", 6, 3};

// For a file of the first kind. `version` is that of the library that wrote it, and may be absent.
void ignore_unread(Reading& reading, const JsonValue& file, std::string_view harmless, const Library& library,
                   const JsonValue& version);

// For a file of the second kind.
void refuse_unread(const JsonValue& file, std::string_view harmless = "");

// Refuses a config.json that asks for a computation that its family does not implement.
void refuse_unimplemented(const Reading& reading);

// Judges what is left of config.json and `args`. `harmless` are the family's own keys that change nothing.
void account_for_config(Reading& reading, std::string_view harmless);

// The same for a config of transformers inside config.json, such as a backbone's.
void account_for_inner_config(Reading& reading, const JsonValue& config, std::string_view harmless);

// Whether a key or a tensor has a name that training scripts give to their own options and state.
bool is_about_training(std::string_view name);

}  // namespace enc8::tools
