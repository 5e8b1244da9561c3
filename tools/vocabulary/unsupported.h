#pragma once

#include <string_view>

#include "io/error.h"
#include "io/json_value.h"

namespace enc8::tools::tokenizing {

// The files are sound, but enc8 would not give the same ids. The model is converted without a tokenizer.
class Unsupported : public Error {
 public:
  using Error::Error;
};

[[noreturn]] inline void unsupported(const JsonValue& setting) {
  throw Unsupported(setting.statement(), ", which is not supported");
}

// These take the value as JSON.
inline void require_value(const JsonValue& setting, std::string_view value) {
  if (!setting.equals(value)) unsupported(setting);
}
inline void require_if_present(const JsonValue& setting, std::string_view value) {
  if (setting) require_value(setting, value);
}

}  // namespace enc8::tools::tokenizing
