#pragma once

// In transformers, the encoders of DETR and Whisper have BART's names.

#include "import/stack.h"

namespace enc8::tools {

inline constexpr LayerNames kBartLayer = {.query = "self_attn.q_proj",
                                          .key = "self_attn.k_proj",
                                          .value = "self_attn.v_proj",
                                          .out = "self_attn.out_proj|self_attn.o_proj",
                                          .attention_norm = "self_attn_layer_norm",
                                          .up = "fc1|mlp.fc1",
                                          .down = "fc2|mlp.fc2",
                                          .feed_forward_norm = "final_layer_norm"};

inline constexpr StackKeys kBartKeys = {.width = "d_model|hidden_size",
                                        .ffn_size = "encoder_ffn_dim",
                                        .layers = "encoder_layers|num_hidden_layers",
                                        .heads = "encoder_attention_heads|num_attention_heads",
                                        .activation = "activation_function"};

}  // namespace enc8::tools
