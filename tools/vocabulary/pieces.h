#pragma once

#include <string>
#include <vector>

#include "vocabulary/pipeline.h"

namespace enc8::tools::tokenizing {

// Reads the pieces of the pipeline's kind, with their merges or scores.
void read_pieces(Folder& folder, Pipeline& pipeline);

// The lines of vocab.txt. A piece that is listed twice has the later id.
TokenIds read_text_pieces(const std::vector<std::string>& lines);

}  // namespace enc8::tools::tokenizing
