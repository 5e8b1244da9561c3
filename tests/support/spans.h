#pragma once

// The checkpoints of tests/scripts/make_spans.py: "tagger" and "answerer".

#include <filesystem>
#include <string>

#include "support/data.h"
#include "support/models.h"

namespace enc8::testing {

inline std::filesystem::path spans_folder(const std::string& name) {
  return std::filesystem::path(data_path("spans")) / name;
}

inline Converted spans_fixture(const std::string& name) {
  return Converted(tools::import_model(spans_folder(name), {}));
}

}  // namespace enc8::testing
