// DETR, under the original's names and under those of transformers, and the Table Transformer, which is DETR
// with pre-norm. The original's encoder has the names of any nn.TransformerEncoder, so that is read here too.

#include "import/detector.h"
#include "import/families/bart.h"
#include "import/heads.h"
#include "import/own_model.h"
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

constexpr LayerNames with_feed_forward_norm(LayerNames names, std::string_view norm) {
  names.feed_forward_norm = norm;
  return names;
}

constexpr DetectorNames kOriginalNames = {
    .encoder = "transformer.encoder",
    .backbone = "backbone",
    .resnet = "0.body",
    .projection = "input_proj",
    .row_positions = "backbone.1.row_embed",
    .column_positions = "backbone.1.col_embed",
    .queries = "query_embed",
    .decoder = "transformer.decoder",
    .decoder_norm = "norm",
    .decoder_layer = {.layer = with_feed_forward_norm(kTorchLayer, "norm3"),
                      .cross_attention = {.query = "multihead_attn.in_proj",
                                          .key = "multihead_attn.in_proj",
                                          .value = "multihead_attn.in_proj",
                                          .out = "multihead_attn.out_proj",
                                          .attention_norm = "norm2"}},
    .classes = "class_embed",
    .box = "bbox_embed"};

// Where there are alternatives, version 4 has the first.
constexpr DetectorNames kTransformersNames = {
    .encoder = "model.encoder",
    .backbone = "model.backbone",
    .resnet = "conv_encoder.model|conv_encoder.model._backbone|model",
    .projection = "model.input_projection",
    .row_positions =
        "model.backbone.position_embedding.row_embeddings|model.position_embedding.row_embeddings",
    .column_positions =
        "model.backbone.position_embedding.column_embeddings|model.position_embedding.column_embeddings",
    .queries = "model.query_position_embeddings",
    .decoder = "model.decoder",
    .decoder_norm = "layernorm",
    .decoder_layer = {.layer = kBartLayer,
                      .cross_attention = {.query = "encoder_attn.q_proj",
                                          .key = "encoder_attn.k_proj",
                                          .value = "encoder_attn.v_proj",
                                          .out = "encoder_attn.out_proj|encoder_attn.o_proj",
                                          .attention_norm = "encoder_attn_layer_norm"}},
    .classes = "class_labels_classifier",
    .box = "bbox_predictor"};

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
    // DETR's loss, and its other parts, which read their keys if they are converted. It never uses
    // scale_embedding.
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
  const auto name = [](bool batch_first) { return batch_first ? "batch first" : "sequence first"; };
  Agreed<std::string> layout;
  if (const Layout given = reading.flags.layout; given != Layout::kDefault)
    layout.state(name(given == Layout::kBatchFirst),
                 given == Layout::kBatchFirst ? "--batch-first" : "--sequence-first");
  layout.state_keys(reading, "batch_first", "batch_first",
                    [&](const JsonValue& key) { return name(key.flag(false)); });
  if (reading.model.config.input != InputKind::kFeatures) return;  // ids always have the batch first
  if (reading.model.config.layout == Layout::kBatchFirst)
    layout.assume(name(true), "the shape of the positions");
  if (!layout.value) {
    return reading.report("layout", "not stated",
                          reading.model.config.feature_stage
                              ? "each run must say, unless you pass --batch-first or --sequence-first"
                              : "sequence first, unless a run says otherwise");
  }
  reading.model.config.layout = layout.value == "batch first" ? Layout::kBatchFirst : Layout::kSequenceFirst;
  reading.report("layout", *layout.value, layout.origin);
}

void read_detr(Reading& reading, StackKind kind, const DetectorNames& names) {
  kind.activation = "relu";
  kind.epsilon = 1e-5f;
  kind.implied_by_arguments = has_arguments_of_detr(reading);
  read_stack(reading, kind);
  if (reading.flags.own.any()) {
    read_own_model(reading);
    read_layout(reading);
  } else {
    read_positions(reading);
    read_layout(reading);
    read_head(reading);
    if (reading.model.config.head == HeadKind::kNone) read_detector(reading, names);
  }
  account_for_config(reading, kHarmlessKeys);
}

void read_original(Reading& reading) {
  read_detr(reading, {.keys = kTorchKeys, .pre_norm = false, .final_norm = "norm"}, kOriginalNames);
}

// Other code has layers of these names too, and a config for them as for any bare stack.
const StackKeys& keys_for(const Reading& reading) {
  return reading.from_transformers ? kBartKeys : kTorchKeys;
}

void read(Reading& reading) {
  read_detr(reading, {.keys = keys_for(reading), .pre_norm = false}, kTransformersNames);
}

void read_table_transformer(Reading& reading) {
  read_detr(reading, {.keys = keys_for(reading), .pre_norm = true, .final_norm = "layernorm"},
            kTransformersNames);
}

bool is_table_transformer(const Tensors& tensors, const std::string& module, const JsonValue&) {
  return tensors.has(module + "layernorm.weight") && tensors.has_any_matching(kDetectorTensors);
}

bool is_evident(const Tensors& tensors, const std::string& module, const JsonValue& config) {
  return !tensors.has(module + "conv1.weight") && !is_table_transformer(tensors, module, config);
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

extern const Family kTableTransformer = {.name = "table-transformer",
                                         .model_types = "table-transformer",
                                         .classes = "TableTransformer",
                                         .own_key = "num_queries",
                                         .stack = "layers",
                                         .layer = kBartLayer,
                                         .read = read_table_transformer,
                                         .is_evident = is_table_transformer};

}  // namespace enc8::tools
