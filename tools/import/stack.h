#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "import/reading.h"

namespace enc8::tools {

// In config.json. A setting without a key is fixed by the family's code.
struct StackKeys {
  std::string_view width, ffn_size, layers, heads, activation, epsilon, pre_norm;
  std::string_view head_size = {};  // without a key, the heads are together as wide as the model
};

// What a family's stack of layers is like where no key says otherwise.
struct StackKind {
  StackKeys keys;
  bool pre_norm;
  std::string_view activation;
  float epsilon;
  std::string_view final_norm;        // its module, if there can be one
  bool implied_by_arguments = false;  // `args` are those of a script that builds only this activation
  bool gated = false;
  bool rms_norm = false;
  bool first_norm = true;  // whether the first layer has a norm before its attention
  bool needs_final_norm = pre_norm;
  bool code_is_known = false;  // even without a config, so that all these defaults hold
  size_t heads = 0;            // a default, if there is one
};

// A decoder's layer has a second attention, of which only the first five names count.
struct DecoderLayerNames {
  LayerNames layer, cross_attention;
};

// Reads the sizes, the layers, the final norm and the settings.
void read_stack(Reading& reading, const StackKind& kind);

// Throws Error for a name that enc8 does not implement. `origin` is for the message.
Activation activation_named(const std::string& name, const std::string& origin);

// The layers under the prefix `stack`, which have the encoder's width.
std::vector<FloatLayer> read_decoder_layers(Reading& reading, const std::string& stack,
                                            const DecoderLayerNames& names);

// What the weights cannot tell: heads, norm order, activation and epsilon. Needs the layers.
void read_layer_settings(Reading& reading, const StackKind& kind);

}  // namespace enc8::tools
