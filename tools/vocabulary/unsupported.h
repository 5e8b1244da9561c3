#pragma once

#include "io/error.h"
#include "io/json_value.h"

namespace enc8::tools::wordpiece {

// The files are sound, but enc8 would not give the same ids. The model is converted without a tokenizer.
class Unsupported : public Error {
 public:
  using Error::Error;
};

[[noreturn]] inline void unsupported(const JsonValue& setting) {
  throw Unsupported(setting.statement(), ", which is not supported");
}

}  // namespace enc8::tools::wordpiece
