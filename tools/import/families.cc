#include "import/families.h"

#include <sstream>

#include "import/import.h"

namespace enc8::tools {
namespace {

constexpr LayerNames kTorchLayer = {"self_attn.in_proj",
                                    "self_attn.in_proj",
                                    "self_attn.in_proj",
                                    "self_attn.out_proj",
                                    "linear1",
                                    "linear2",
                                    "norm1",
                                    "norm2"};
constexpr LayerNames kBartLayer = {
    "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj",     "self_attn.out_proj|self_attn.o_proj",
    "fc1|mlp.fc1",      "fc2|mlp.fc2",      "self_attn_layer_norm", "final_layer_norm"};
constexpr LayerNames kBertLayer = {"attention.self.query",       "attention.self.key", "attention.self.value",
                                   "attention.output.dense",     "intermediate.dense", "output.dense",
                                   "attention.output.LayerNorm", "output.LayerNorm"};
constexpr LayerNames kDistilBertLayer = {"attention.q_lin",   "attention.k_lin",  "attention.v_lin",
                                         "attention.out_lin", "ffn.lin1",         "ffn.lin2",
                                         "sa_layer_norm",     "output_layer_norm"};
constexpr LayerNames kVitLayer = {"attention.attention.query|attention.q_proj",
                                  "attention.attention.key|attention.k_proj",
                                  "attention.attention.value|attention.v_proj",
                                  "attention.output.dense|attention.o_proj",
                                  "intermediate.dense|mlp.fc1",
                                  "output.dense|mlp.fc2",
                                  "layernorm_before",
                                  "layernorm_after"};

constexpr ConfigKeys kBartKeys = {
    "d_model", "encoder_ffn_dim", "encoder_layers", "encoder_attention_heads", "activation_function", ""};
constexpr ConfigKeys kTorchKeys = {"d_model",
                                   "encoder_ffn_dim",
                                   "encoder_layers",
                                   "encoder_attention_heads|nhead",
                                   "activation_function|activation",
                                   "layer_norm_eps"};
constexpr ConfigKeys kBertKeys = {"hidden_size",         "intermediate_size", "num_hidden_layers",
                                  "num_attention_heads", "hidden_act",        "layer_norm_eps"};
constexpr ConfigKeys kDistilBertKeys = {"dim", "hidden_dim", "n_layers", "n_heads", "activation", ""};

constexpr Family kFamilies[] = {
    // The original DETR, which is nn.TransformerEncoder; then the same model under Hugging Face's names.
    {.name = "detr",
     .model_types = "detr",
     .input = InputKind::kFeatures,
     .stack = "layers",
     .layer = kTorchLayer,
     .final_norm = "norm",
     .keys = kTorchKeys,
     .pre_norm = false,
     .epsilon = 1e-5},
    {.name = "detr",
     .model_types = "detr",
     .input = InputKind::kFeatures,
     .stack = "layers",
     .layer = kBartLayer,
     .final_norm = "",
     .keys = kBartKeys,
     .pre_norm = false,
     .epsilon = 1e-5},
    {.name = "bert",
     .model_types = "bert",
     .input = InputKind::kTokens,
     .stack = "encoder.layer",
     .layer = kBertLayer,
     .final_norm = "",
     .keys = kBertKeys,
     .pre_norm = false,
     .epsilon = 1e-12,
     .token_types = true,
     .classifier = {"ForSequenceClassification", ".pooler.dense", PoolerActivation::kTanh, "classifier"}},
    {.name = "roberta",
     .model_types = "roberta|xlm-roberta|camembert",
     .input = InputKind::kTokens,
     .stack = "encoder.layer",
     .layer = kBertLayer,
     .final_norm = "",
     .keys = kBertKeys,
     .pre_norm = false,
     .epsilon = 1e-12,
     .token_types = true,
     .positions_follow_padding_id = true,
     .classifier = {"ForSequenceClassification", "classifier.dense", PoolerActivation::kTanh,
                    "classifier.out_proj"}},
    {.name = "distilbert",
     .model_types = "distilbert",
     .input = InputKind::kTokens,
     .stack = "transformer.layer",
     .layer = kDistilBertLayer,
     .final_norm = "",
     .keys = kDistilBertKeys,
     .pre_norm = false,
     .epsilon = 1e-12,
     .classifier = {"ForSequenceClassification", "pre_classifier", PoolerActivation::kRelu, "classifier"}},
    {.name = "vit",
     .model_types = "vit",
     .input = InputKind::kPixels,
     .stack = "encoder.layer|layers",
     .layer = kVitLayer,
     .final_norm = "layernorm",
     .keys = kBertKeys,
     .pre_norm = true,
     .epsilon = 1e-12,
     .classifier = {"ForImageClassification", "", PoolerActivation::kTanh, "classifier"}},
    {.name = "whisper",
     .model_types = "whisper",
     .input = InputKind::kMel,
     .stack = "layers",
     .layer = kBartLayer,
     .final_norm = "layer_norm",
     .keys = kBartKeys,
     .pre_norm = true,
     .epsilon = 1e-5},
};

}  // namespace

std::span<const Family> families() { return kFamilies; }

std::vector<std::string> family_names() {
  std::vector<std::string> names;
  for (const Family& family : kFamilies) names.emplace_back(family.name);
  return names;
}

std::vector<std::string> alternatives(std::string_view names) {
  std::vector<std::string> parts;
  std::istringstream text{std::string(names)};
  for (std::string part; std::getline(text, part, '|');) parts.push_back(part);
  return parts;
}

}  // namespace enc8::tools
