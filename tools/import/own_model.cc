#include "import/own_model.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "import/heads.h"
#include "import/own_positions.h"
#include "import/own_tensors.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

double mean_square(const Weights& weights) {
  double sum = 0;
  const Matrix some = weights.slice(0, std::min<size_t>(weights.rows, 1024)).read();
  for (const float value : some.values) sum += double{value} * value;
  return sum / static_cast<double>(some.values.size());
}

// Why forward() may well multiply its input by sqrt(width), or nothing.
std::string sign_of_scale(const Reading& reading, const Weights& words, const OwnPositions& positions) {
  const Tensors& tensors = reading.tensors;
  const bool as_in_tutorial = ("." + reading.location.module).ends_with(".transformer_encoder.") &&
                              tensors.has_any_matching("*pos_encoder.pe");
  if (as_in_tutorial || tensors.has_any_matching("*tok_emb.embedding.weight|*.lut.weight"))
    return "the tensors have the names of a well-known tutorial";
  if (words.rows == 0) return "";
  // A sinusoid's mean square is 1/2.
  const double added = positions.sinusoid ? 0.5 : positions.count != 0 ? mean_square(positions.table) : 0;
  // The factor multiplies the embeddings' mean square by the width. Below this, it brings them closer in
  // size.
  const bool smaller = mean_square(words) < added / std::sqrt(words.columns);
  return smaller ? "the embeddings are far smaller than the positions" : "";
}

float parse_scale(const std::string& text, size_t width) {
  if (text == "sqrt") return static_cast<float>(std::sqrt(width));
  float scale = 0;
  std::istringstream stream(text);
  if (!(stream >> scale) || !stream.eof() || !std::isnormal(scale))
    throw Error("--input-scale is ", quote(text), ", and must be sqrt or a number other than 0");
  return scale;
}

float read_input_scale(Reading& reading, const Weights& words, const OwnPositions& positions) {
  const size_t width = reading.model.config.width;
  Agreed<float> scale;
  if (const auto& flag = reading.flags.own.input_scale)
    scale.state(parse_scale(*flag, width), "--input-scale");
  scale.state_keys(reading, "scale_embedding", "scale_embedding",
                   [&](const JsonValue& key) { return parse_scale(key.flag(false) ? "sqrt" : "1", width); });
  scale.state_keys(reading, "input_scale", "input_scale", [&](const JsonValue& key) {
    if (key.equals(R"("sqrt")")) return parse_scale("sqrt", width);
    const auto number = static_cast<float>(key.number());
    if (!std::isnormal(number)) key.refuse("and must be sqrt or a number other than 0");
    return number;
  });
  if (const std::string sign = scale.value ? "" : sign_of_scale(reading, words, positions); !sign.empty()) {
    throw Error("whether forward() multiplies the input stage by sqrt(d_model) is ambiguous, since ", sign,
                ". Pass --input-scale sqrt if it does, or --input-scale 1");
  }
  scale.assume(1.0f, "no flag. If forward() multiplies by sqrt(d_model), pass --input-scale sqrt");
  reading.report("input scale", scale.value.value_or(1), scale.origin);
  return scale.value.value_or(1);
}

// nn.Embedding keeps the row of its padding_idx at zero.
void read_own_padding(Reading& reading, const Weights& words) {
  Agreed<size_t> id;
  id.state_keys(reading, "pad_token_id|padding_idx", "pad_token_id|padding_idx",
                [](const JsonValue& key) { return key.count(); });
  const Matrix table = words.read();
  for (size_t row = 0; row < table.rows; ++row) {
    if (std::ranges::all_of(table.row(row), [](float value) { return value == 0; }))
      id.assume(row, "its row of zeros");
  }
  if (!id.value || *id.value >= words.rows)
    return reading.report("padding id", "unknown", "no row of the embedding is zero");
  reading.model.config.padding_id = static_cast<int32_t>(*id.value);
  reading.report("padding id", *id.value, id.origin);
}

void read_own_tokens(Reading& reading, const std::string& name, const OwnPositions& positions) {
  Config& config = reading.model.config;
  if (reading.flags.own.class_token)
    throw Error(
        "--class-token is for features. Append it to the embedding as a row, and start each sample with that "
        "id");
  const Weights words =
      reading.tensors.take(find_own_tensor(reading, "--embedding", name), {Tensors::kAny, config.width});
  config.input = InputKind::kTokens;
  config.vocabulary = reading.confirm("vocabulary", words.rows, "vocab_size");
  config.max_tokens = positions.count;
  reading.model.stem = TokenStem{.words = scaled(words, read_input_scale(reading, words, positions)),
                                 .positions = positions.table,
                                 .sinusoid = positions.sinusoid};
  read_own_padding(reading, words);
}

Affine take_own_linear(Reading& reading, const char* flag, const std::string& name,
                       const std::vector<size_t>& shape) {
  const std::string weight = find_own_tensor(reading, flag, name);
  if (!weight.ends_with(".weight"))
    throw Error(flag, " names ", quote(weight), ", which is not a linear layer");
  return reading.tensors.take_affine(weight.substr(0, weight.rfind('.')), shape, /*needs_bias=*/false);
}

void read_class_token(Reading& reading, const std::string& name, FeatureStem& stem) {
  const std::optional<std::string>& position = reading.flags.own.class_position;
  stem.class_token = take_own_rows(reading, "--class-token", find_own_tensor(reading, "--class-token", name));
  if (stem.class_token.rows != 1)
    throw Error("--class-token names ", quote(name), ", which holds ", stem.class_token.rows, " tokens");
  const bool has_positions = stem.sinusoid || stem.positions.rows != 0;
  if (has_positions && !position) {
    throw Error(
        "whether the class token gets a position is ambiguous. Pass --class-position first if forward() "
        "adds the positions after it puts the token in front, or --class-position none if before");
  }
  stem.positions_skip_class_token = has_positions && position == "none";
  reading.model.config.prefix_tokens = 1;
  reading.report("class token", position == "first" ? "first, at position 0" : "first, with no position",
                 "--class-token");
}

void read_own_features(Reading& reading, const OwnPositions& positions) {
  const OwnModelFlags& flags = reading.flags.own;
  Config& config = reading.model.config;
  FeatureStem stem = {.positions = positions.table, .sinusoid = positions.sinusoid};
  if (flags.input_linear) {
    const Affine linear =
        take_own_linear(reading, "--input-linear", *flags.input_linear, {config.width, Tensors::kAny});
    config.channels = reading.confirm("features", linear.weight.columns, "");
    stem.projection =
        scaled_outputs(linear, std::vector(config.width, read_input_scale(reading, {}, positions)));
  } else if (flags.input_scale) {
    throw Error("--input-scale needs --embedding or --input-linear");
  }
  if (flags.class_token) read_class_token(reading, *flags.class_token, stem);
  if (positions.batch_first) config.layout = Layout::kBatchFirst;
  if (positions.count != 0) config.max_tokens = positions.count + (stem.positions_skip_class_token ? 1 : 0);
  config.feature_stage = flags.input_linear || flags.class_token || flags.positions;
  if (config.feature_stage) reading.model.stem = std::move(stem);
}

void read_own_head(Reading& reading) {
  const std::optional<std::string>& name = reading.flags.own.output_linear;
  if (!name) return read_head(reading);
  if (!reading.flags.pooling) {
    throw Error(
        "--output-linear needs --pooling mean|max|first|last, to say what it reads; or --pooling none, if it "
        "reads each token");
  }
  const Affine linear =
      take_own_linear(reading, "--output-linear", *name, {Tensors::kAny, reading.model.config.width});
  FloatHead head = {.steps = {{.linear = linear}}};
  const std::optional<PoolingMode> mode = chosen_pooling(reading.flags);
  if (mode) head.pooling = {*mode};
  reading.report("pooling", *reading.flags.pooling, "--pooling");
  use_classifier(reading, std::move(head), mode ? HeadKind::kClassifier : HeadKind::kTokenClassifier);
}

}  // namespace

void read_own_model(Reading& reading) {
  const OwnModelFlags& flags = reading.flags.own;
  if (flags.embedding && flags.input_linear) throw Error("--embedding and --input-linear exclude each other");
  if (flags.class_position && !flags.class_token) throw Error("--class-position needs --class-token");
  const OwnPositions positions = read_own_positions(reading);
  if (flags.embedding) {
    read_own_tokens(reading, *flags.embedding, positions);
  } else {
    read_own_features(reading, positions);
  }
  read_own_head(reading);
  refuse_own_leftovers(reading);
}

}  // namespace enc8::tools
