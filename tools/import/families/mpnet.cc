// MPNet: RoBERTa, with a relative bias that all layers share.

#include "import/families/bert.h"
#include "import/heads.h"
#include "import/relative_bias.h"
#include "import/tokens.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

void read(Reading& reading) {
  read_stack(reading, {.keys = kBertKeys, .pre_norm = false, .activation = "gelu", .epsilon = 1e-12f});

  // The config sizes the table, but the model always sorts distances into the default buckets.
  const Weights table = reading.tensors.take(
      reading.location.module + "encoder.relative_attention_bias.weight", {Tensors::kAny, Tensors::kAny});
  reading.require_size(table.rows, "relative_attention_num_buckets");
  use_relative_bias(reading, table, {});

  read_token_stem(reading, {.tied_words = "lm_head.decoder.weight",
                            .positions_follow_padding_id = true,
                            .padding_id_is_fixed = true});
  read_head(reading,
            {"ForSequenceClassification", "classifier.dense", HeadActivation::kTanh, "classifier.out_proj"});
  account_for_config(reading, "");
}

}  // namespace

extern const Family kMpnet = {.name = "mpnet",
                              .model_types = "mpnet",
                              .classes = "MPNet",
                              .own_key = "num_attention_heads",
                              .stack = "encoder.layer",
                              .layer = {.query = "attention.attn.q",
                                        .key = "attention.attn.k",
                                        .value = "attention.attn.v",
                                        .out = "attention.attn.o",
                                        .attention_norm = "attention.LayerNorm",
                                        .up = kBertLayer.up,
                                        .down = kBertLayer.down,
                                        .feed_forward_norm = kBertLayer.feed_forward_norm},
                              .read = read};

}  // namespace enc8::tools
