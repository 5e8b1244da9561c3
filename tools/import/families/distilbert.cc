// DistilBERT: BERT under other names, without token types.

#include "import/heads.h"
#include "import/stack.h"
#include "import/tokens.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

constexpr LayerNames kLayer = {.query = "attention.q_lin",
                               .key = "attention.k_lin",
                               .value = "attention.v_lin",
                               .out = "attention.out_lin",
                               .attention_norm = "sa_layer_norm",
                               .up = "ffn.lin1",
                               .down = "ffn.lin2",
                               .feed_forward_norm = "output_layer_norm"};

constexpr StackKeys kKeys = {.width = "dim|hidden_size",
                             .ffn_size = "hidden_dim",
                             .layers = "n_layers|num_hidden_layers",
                             .heads = "n_heads|num_attention_heads",
                             .activation = "activation"};

void read(Reading& reading) {
  read_stack(reading, {.keys = kKeys, .pre_norm = false, .activation = "gelu", .epsilon = 1e-12f});
  read_token_stem(reading, {.tied_words = "vocab_projector.weight"});
  read_head(reading, {"ForSequenceClassification", "pre_classifier", HeadActivation::kRelu, "classifier"});
  // Sinusoids are saved in the table of positions, like learned ones.
  account_for_config(reading, "sinusoidal_pos_embds");
}

}  // namespace

extern const Family kDistilBert = {.name = "distilbert",
                                   .model_types = "distilbert",
                                   .classes = "DistilBert",
                                   .own_key = "n_heads",
                                   .stack = "transformer.layer",
                                   .layer = kLayer,
                                   .read = read};

}  // namespace enc8::tools
