#include "reference/reference.h"

#include <algorithm>
#include <cmath>

#include "reference/arithmetic.h"
#include "reference/head.h"
#include "reference/layer.h"
#include "reference/stem.h"
#include "reference/tensors.h"

namespace enc8::tools {
namespace {

float addend(const HideMask& mask, std::initializer_list<size_t> indices) {
  if (mask.flags.given()) return at(mask.flags, indices) ? kHiddenKey : 0;
  const float value = at(mask.addends, indices);
  if (value <= -1e4f) return kHiddenKey;
  return value;
}

// Runs one sample; its matrices have a row per token.
class Sample {
 public:
  Sample(const FloatModel& model, const Inputs& inputs, size_t batch, size_t index)
      : model_(model), config_(model.config), inputs_(inputs), batch_(batch), index_(index) {}

  Matrix layer(const Matrix& x, const FloatLayer& layer) const {
    const Matrix attended = sublayer(x, layer.attention.norm, config_, [&](const Matrix& in) {
      const Matrix placed =
          inputs_.pos.given() ? in + features_of(config_, inputs_, inputs_.pos, index_) : in;
      return attend(placed, placed, in, layer.attention, config_.heads,
                    [this](size_t head, size_t query, size_t key) {
                      return mask(head, query, key) + relative_bias(model_, head, query, key);
                    });
    });
    return feed_forward_sublayer(attended, layer.feed_forward, config_);
  }

  bool is_padding(size_t key) const {
    if (inputs_.key_padding_mask.given() && addend(inputs_.key_padding_mask, {index_, key}) == kHiddenKey)
      return true;
    const Shape& shape = inputs_.attention_mask.flags.shape;
    if (shape.rank == 0 || (shape.rank > 2 && shape[shape.rank - 2] != 1)) return false;
    for (size_t head = 0; head < config_.heads; ++head) {
      if (kept(head, 0, key)) return false;
    }
    return true;
  }

 private:
  bool kept(size_t head, size_t query, size_t key) const {
    const Tensor<uint8_t>& flags = inputs_.attention_mask.flags;
    switch (flags.shape.rank) {
      case 2: return at(flags, {index_, key});
      case 3: return at(flags, {index_, query, key});
      case 4: return at(flags, {index_, head, query, key});
      default: return true;
    }
  }

  float mask(size_t head, size_t query, size_t key) const {
    if ((inputs_.causal && key > query) || !kept(head, query, key)) return kHiddenKey;
    const float padding =
        inputs_.key_padding_mask.given() ? addend(inputs_.key_padding_mask, {index_, key}) : 0;
    const HideMask& src = inputs_.src_mask;
    switch (src.shape().rank) {
      case 2: return padding + addend(src, {query, key});
      case 3:
        return padding +
               addend(src, {src.shape()[0] == batch_ ? index_ : index_ * config_.heads + head, query, key});
      case 4: return padding + addend(src, {index_, head, query, key});
      default: return padding;
    }
  }

  const FloatModel& model_;
  const Config& config_;
  const Inputs& inputs_;
  size_t batch_;
  size_t index_;
};

}  // namespace

ReferenceStates run_reference(const FloatModel& model, const Inputs& inputs) {
  const Config& config = model.config;
  const bool sequence_first = is_sequence_first(config, inputs);
  const size_t batch =
      config.input == InputKind::kTokens ? inputs.ids.shape[0] : inputs.src.shape[sequence_first ? 1 : 0];

  ReferenceStates states = {.after_layer = std::vector<std::vector<float>>(config.layers + 1)};
  for (size_t index = 0; index < batch; ++index) {
    const Sample sample(model, inputs, batch, index);
    Matrix x = run_stem(model, inputs, index);
    const auto row_of = [&](size_t t) { return sequence_first ? t * batch + index : index * x.rows + t; };
    const auto record = [&](std::vector<float>& all) {
      all.resize(batch * x.values.size());
      for (size_t t = 0; t < x.rows; ++t) std::ranges::copy(x.row(t), &all[row_of(t) * x.columns]);
    };

    record(states.after_layer[0]);
    for (size_t i = 0; i < config.layers; ++i) {
      x = sample.layer(x, model.layers[i]);
      record(states.after_layer[i + 1]);
    }
    if (config.final_norm) x = layer_norm(x, model.final_norm, config.epsilon, config.rms_norm);
    record(states.output);
    states.padding.resize(batch * x.rows);
    std::vector<size_t> tokens;
    for (size_t t = 0; t < x.rows; ++t) {
      states.padding[row_of(t)] = sample.is_padding(t);
      if (!states.padding[row_of(t)]) tokens.push_back(t);
    }
    const Matrix result = run_head(model, x, tokens, inputs.prompt_tokens);
    states.head.insert(states.head.end(), result.values.begin(), result.values.end());
  }
  return states;
}

}  // namespace enc8::tools
