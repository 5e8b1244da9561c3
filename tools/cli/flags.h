#pragma once

// What the command line says. An empty path is a file left out.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "convert/options.h"
#include "enc8/spans.h"
#include "engine/flags.h"
#include "import/import.h"

namespace enc8::tools {

struct TextFlags {
  Path file, pair_file;  // "-" is standard input
  bool truncate = false;
  std::optional<std::string> prompt;
};

struct Flags {
  // The files that a command keeps mapped while it works.
  std::vector<Path> mapped_files() const {
    return {engine.model,    arrays.input,          arrays.pos,         arrays.key_padding_mask,
            arrays.src_mask, arrays.attention_mask, arrays.token_types, expected};
  }

  EngineFlags engine;
  ArrayFlags arrays;
  TextFlags texts;
  TagOptions tagging;
  AnswerOptions answering;
  std::vector<Path> images;
  ImportFlags source;
  ConvertOptions conversion;
  Path checkpoint;
  Path expected;
  Path output;
  Path header;
  Path drawings;
  // What `inspect` is asked about; 0 if left out.
  size_t batch = 0;
  size_t tokens = 0;
  size_t image_width = 0, image_height = 0;

  size_t runs = 10;
  size_t top = 0;  // 0 leaves it to the model
  // Right conversions of trained models give 22 to 40 dB, and other weights about 0.
  double floor_db = 18;
  float threshold = 0.5F;
  bool json = false;
  bool profile = false;
};

}  // namespace enc8::tools
