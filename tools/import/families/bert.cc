// BERT, which includes MiniLM and E5.

#include "import/families/bert.h"

#include "import/heads.h"
#include "import/tokens.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

void read(Reading& reading) {
  read_stack(reading, {.keys = kBertKeys, .pre_norm = false, .activation = "gelu", .epsilon = 1e-12f});
  read_token_stem(reading, {.tied_words = "cls.predictions.decoder.weight", .token_types = true});
  read_head(reading, {"ForSequenceClassification", ".pooler.dense", HeadActivation::kTanh, "classifier"});
  account_for_config(reading, kHarmlessBertKeys);
}

// RoBERTa has one token type, and pads with 1.
bool is_evident(const Tensors& tensors, const std::string& module, const JsonValue& config) {
  const JsonValue padding = config["pad_token_id"];
  return config["num_attention_heads"] && !config["architectures"] &&
         count_token_types(tensors, module) > 1 && (!padding || padding.equals("0"));
}

}  // namespace

size_t count_token_types(const Tensors& tensors, const std::string& module) {
  const std::string table = module + "embeddings.token_type_embeddings.weight";
  return tensors.has(table) && !tensors.shape(table).empty() ? tensors.shape(table)[0] : 0;
}

extern const Family kBert = {.name = "bert",
                             .model_types = "bert",
                             .classes = "Bert",
                             .own_key = "num_attention_heads",
                             .stack = "encoder.layer",
                             .layer = kBertLayer,
                             .read = read,
                             .is_evident = is_evident};

}  // namespace enc8::tools
