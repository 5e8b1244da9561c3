// RoBERTa, XLM-R and CamemBERT: BERT with positions that skip the padding, and another classifier.

#include "import/families/bert.h"
#include "import/heads.h"
#include "import/tokens.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

void read(Reading& reading) {
  // The released models were trained with 1e-5. transformers gives a config without the key BERT's epsilon.
  const float epsilon = reading.from_transformers ? 1e-12f : 1e-5f;
  read_stack(reading, {.keys = kBertKeys, .pre_norm = false, .activation = "gelu", .epsilon = epsilon});
  read_token_stem(
      reading,
      {.tied_words = "lm_head.decoder.weight", .token_types = true, .positions_follow_padding_id = true});
  read_head(reading,
            {"ForSequenceClassification", "classifier.dense", HeadActivation::kTanh, "classifier.out_proj"});
  account_for_config(reading, kHarmlessBertKeys);
}

bool is_evident(const Tensors& tensors, const std::string& module, const JsonValue& config) {
  return !config["architectures"] && count_token_types(tensors, module) == 1 &&
         config["pad_token_id"].equals("1");
}

}  // namespace

extern const Family kRoberta = {.name = "roberta",
                                .model_types = "roberta|xlm-roberta|camembert",
                                .classes = "Roberta|XLMRoberta|Camembert",
                                .own_key = "num_attention_heads",
                                .stack = "encoder.layer",
                                .layer = kBertLayer,
                                .read = read,
                                .is_evident = is_evident};

}  // namespace enc8::tools
