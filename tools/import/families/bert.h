#pragma once

// What other families have taken over from BERT.

#include <string_view>

#include "import/stack.h"

namespace enc8::tools {

inline constexpr LayerNames kBertLayer = {.query = "attention.self.query",
                                          .key = "attention.self.key",
                                          .value = "attention.self.value",
                                          .out = "attention.output.dense",
                                          .attention_norm = "attention.output.LayerNorm",
                                          .up = "intermediate.dense",
                                          .down = "output.dense",
                                          .feed_forward_norm = "output.LayerNorm"};

inline constexpr StackKeys kBertKeys = {.width = "hidden_size",
                                        .ffn_size = "intermediate_size",
                                        .layers = "num_hidden_layers",
                                        .heads = "num_attention_heads",
                                        .activation = "hidden_act",
                                        .epsilon = "layer_norm_eps"};

// Google's first configs have these, and nothing has ever read them.
inline constexpr std::string_view kHarmlessBertKeys = "directionality|pooler_*";

// The rows of the table of token types, or 0 without one.
size_t count_token_types(const Tensors& tensors, const std::string& module);

}  // namespace enc8::tools
