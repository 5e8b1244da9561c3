#pragma once

// What other families of transformers have taken over from ViT.

#include <string_view>

#include "import/patches.h"

namespace enc8::tools {

// Comes after the stack. `tokens` are as in PatchNames.
PatchStem& read_vit_embeddings(Reading& reading, std::string_view tokens);

// The positions of the patches, after those of `placed` tokens.
struct StoredGrid {
  Weights positions;
  ImageSize image;
  std::string origin;  // of the image's size
};
StoredGrid read_vit_grid(const Reading& reading, size_t placed);

}  // namespace enc8::tools
