// DETR's encoder, which takes features: under the original's names, which are those of any
// nn.TransformerEncoder, and under those of transformers.

#include "import/families/bart.h"
#include "import/heads.h"
#include "import/unread_keys.h"

namespace enc8::tools {
namespace {

constexpr LayerNames kTorchLayer = {.query = "self_attn.in_proj",
                                    .key = "self_attn.in_proj",
                                    .value = "self_attn.in_proj",
                                    .out = "self_attn.out_proj",
                                    .attention_norm = "norm1",
                                    .up = "linear1",
                                    .down = "linear2",
                                    .feed_forward_norm = "norm2"};

// The arguments of PyTorch's constructors, and the names that DETR's configs and scripts have for them.
constexpr StackKeys kTorchKeys = {
    .width = "d_model|hidden_size|embed_dim",
    .ffn_size = "dim_feedforward|encoder_ffn_dim|intermediate_size",
    .layers = "num_layers|num_encoder_layers|encoder_layers|enc_layers|num_hidden_layers|n_layers|nlayers",
    .heads = "nhead|nheads|num_heads|n_heads|encoder_attention_heads|num_attention_heads",
    .activation = "activation|activation_function",
    .epsilon = "layer_norm_eps",
    .pre_norm = "norm_first|pre_norm|normalize_before"};

constexpr std::string_view kHarmlessKeys =
    // The weights tell whether there are biases. The others choose between equal ways to compute.
    "bias|enable_nested_tensor|mask_check|"
    // What comes before the layers, and after them.
    "vocab_size|max_length|ntoken|max_len|max_seq_len*|seq_len*|max_position_embeddings|input_*|in_features|"
    "n_features|"
    "num_features|"
    "output_dim|output_size|num_classes|n_classes|labels|classes|num_decoder_layers|dec_layers|"
    // DETR's backbone, decoder and loss. Its encoder never uses scale_embedding.
    "*backbone*|dilation|num_channels|num_queries|masks|*_cost|set_cost_*|eos_coef*|scale_embedding";

// Tensors of DETR's other parts, in the original and in transformers.
constexpr std::string_view kDetectorTensors =
    "*query_embed.weight|*query_position_embeddings.weight|*bbox_embed.*|*bbox_predictor.*|*class_labels_"
    "classifier.*|"
    "*backbone.0.body.*|*backbone.conv_encoder.*";
constexpr std::string_view kLearnedPositionTensors = "*row_embed.weight|*row_embeddings.weight";

bool has_arguments_of_detr(const Reading& reading) {
  return reading.arguments["nheads"] && reading.arguments["pre_norm"] &&
         reading.location.module.ends_with("transformer.encoder.");
}

std::string positions_named(const JsonValue& key) {
  if (matches(key.text(), "sine|v2")) return "sine";
  if (matches(key.text(), "learned|v3")) return "learned";
  key.refuse("and DETR's positions are sine or learned");
}

// DETR adds positions in every layer, and is useless without them. A bare stack may never have had any.
void read_positions(Reading& reading) {
  Agreed<std::string> kind;
  kind.state_keys(reading, "position_embedding_type|position_embedding", "position_embedding",
                  positions_named);
  if (reading.tensors.has_any_matching(kLearnedPositionTensors) && !reading.from_transformers)
    kind.assume("learned", "the tensors");
  if (reading.from_transformers || reading.config["model_type"] || has_arguments_of_detr(reading))
    kind.assume("sine", "the architecture's default");
  if (reading.tensors.has_any_matching(kDetectorTensors))
    kind.assume("sine", "the tensors, which are DETR's");

  if (!kind.value) return reading.report("positions", "optional", "nothing shows that this is DETR");
  reading.model.config.positions = kind.value == "sine" ? PositionKind::kSine2d : PositionKind::kLearned2d;
  reading.report("positions", *kind.value + " 2-D, needed", kind.origin);
}

void read_layout(Reading& reading) {
  Agreed<std::string> layout;
  layout.state_keys(reading, "batch_first", "batch_first",
                    [](const JsonValue& key) { return key.flag(false) ? "batch first" : "sequence first"; });
  if (!layout.value)
    return reading.report("layout", "not stated", "sequence first, unless a run says otherwise");
  reading.model.config.layout = layout.value == "batch first" ? Layout::kBatchFirst : Layout::kSequenceFirst;
  reading.report("layout", *layout.value, layout.origin);
}

void read_encoder(Reading& reading, const StackKeys& keys, std::string_view final_norm) {
  read_stack(reading, {.keys = keys,
                       .pre_norm = false,
                       .activation = "relu",
                       .epsilon = 1e-5f,
                       .final_norm = final_norm,
                       .implied_by_arguments = has_arguments_of_detr(reading)});
  read_positions(reading);
  read_layout(reading);
  read_head(reading);
  account_for_config(reading, kHarmlessKeys);
}

void read_original(Reading& reading) { read_encoder(reading, kTorchKeys, "norm"); }

// Other code has layers of these names too, and a config for them as for any bare stack.
void read(Reading& reading) { read_encoder(reading, reading.from_transformers ? kBartKeys : kTorchKeys, ""); }

bool is_evident(const Tensors& tensors, const std::string& module, const JsonValue&) {
  return !tensors.has(module + "conv1.weight");
}

}  // namespace

extern const Family kOriginalDetr = {
    .name = "detr", .model_types = "detr", .stack = "layers", .layer = kTorchLayer, .read = read_original};

extern const Family kDetr = {.name = "detr",
                             .model_types = "detr",
                             .classes = "Detr",
                             .own_key = "num_queries",
                             .stack = "layers",
                             .layer = kBartLayer,
                             .read = read,
                             .is_evident = is_evident};

}  // namespace enc8::tools
