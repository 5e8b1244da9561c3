#include "reference/reference.h"

#include <algorithm>
#include <cmath>

#include "reference/arithmetic.h"
#include "reference/layer.h"

namespace enc8::tools {
namespace {

// The value of a tensor at as many indices as it has axes, with broadcast.
template <class T>
T at(const Tensor<T>& tensor, std::initializer_list<size_t> indices) {
  size_t flat = 0, axis = 0;
  for (const size_t index : indices) {
    flat = flat * tensor.shape[axis] + (tensor.shape[axis] == 1 ? 0 : index);
    ++axis;
  }
  return tensor.values[flat];
}

float addend(const HideMask& mask, std::initializer_list<size_t> indices) {
  if (mask.flags.given()) return at(mask.flags, indices) ? kHiddenKey : 0;
  const float value = at(mask.addends, indices);
  if (value <= -1e4f) return kHiddenKey;
  return value;
}

bool is_sequence_first(const Config& config, const Inputs& inputs) {
  const Layout layout = inputs.layout == Layout::kDefault ? config.layout : inputs.layout;
  return config.input == InputKind::kFeatures && layout != Layout::kBatchFirst;
}

// A head sees the rows of a sample's tokens, without the padding. Of no rows, it pools zeros.
Matrix pooled(const Matrix& tokens, PoolingMode mode) {
  const size_t count = mode == PoolingMode::kMean ? tokens.rows : std::min<size_t>(tokens.rows, 1);
  Matrix shares(1, count);
  for (float& share : shares.values) share = 1 / static_cast<float>(count);
  return product(shares, tokens);
}

Matrix apply_head(const Matrix&, std::monostate) { return {1, 0}; }

Matrix apply_head(const Matrix& tokens, const PoolingHead& head) {
  Matrix embedding = pooled(tokens, head.mode);
  if (!head.normalize) return embedding;
  // The floor is that of torch.nn.functional.normalize.
  const float length = std::max(std::sqrt(product(embedding, transposed(embedding)).values[0]), 1e-12f);
  for (float& value : embedding.values) value /= length;
  return embedding;
}

Matrix apply_head(const Matrix& tokens, const ClassifierHead& head) {
  Matrix x = pooled(tokens, PoolingMode::kFirstToken);
  if (head.pooler) {
    x = linear(x, *head.pooler);
    for (float& value : x.values)
      value = head.pooler_activation == PoolerActivation::kRelu ? std::max(value, 0.0f) : std::tanh(value);
  }
  return linear(x, head.output);
}

// Runs one sample; its matrices have a row per token.
class Sample {
 public:
  Sample(const FloatModel& model, const Inputs& inputs, size_t batch, size_t index)
      : model_(model), config_(model.config), inputs_(inputs), batch_(batch), index_(index) {}

  Matrix embed() const {
    return std::visit([this](const auto& stem) { return this->embed(stem); }, model_.stem);
  }

  Matrix layer(const Matrix& x, const FloatLayer& layer) const {
    const Matrix attended = sublayer(x, layer.attention.norm, config_, [&](const Matrix& in) {
      const Matrix placed = inputs_.pos.given() ? in + features(inputs_.pos) : in;
      return attend(placed, placed, in, layer.attention, config_.heads,
                    [this](size_t head, size_t query, size_t key) { return mask(head, query, key); });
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
  Matrix features(const Tensor<float>& tensor) const {
    const bool batch_first = !is_sequence_first(config_, inputs_);
    Matrix x(tensor.shape[batch_first ? 1 : 0], config_.width);
    for (size_t t = 0; t < x.rows; ++t) {
      for (size_t i = 0; i < x.columns; ++i)
        x.row(t)[i] = batch_first ? at(tensor, {index_, t, i}) : at(tensor, {t, index_, i});
    }
    return x;
  }

  Matrix embed(std::monostate) const { return features(inputs_.src); }

  Matrix embed(const TokenStem& input) const {
    Matrix x(inputs_.ids.shape[1], config_.width);
    const int padding_id = input.position_padding_id;
    size_t counted = 0;
    for (size_t t = 0; t < x.rows; ++t) {
      const int32_t id = at(inputs_.ids, {index_, t});
      if (id < 0 || static_cast<size_t>(id) >= config_.vocabulary)
        continue;  // skipped padding may hold anything
      const size_t position = padding_id < 0 ? t : padding_id + (id == padding_id ? 0 : ++counted);
      Matrix row = input.words.slice(id, 1).read() + input.positions.slice(position, 1).read();
      const size_t type = inputs_.token_types.given() ? at(inputs_.token_types, {index_, t}) : 0;
      if (type < config_.token_types) row = row + input.types.slice(type, 1).read();
      std::ranges::copy(row.values, x.row(t).begin());
    }
    return layer_norm(x, input.norm, config_.epsilon);
  }

  Matrix embed(const PatchStem& input) const {
    const size_t side = config_.patch_size, across = config_.image_width / side;
    Matrix patches(config_.max_tokens, config_.channels * side * side);
    for (size_t t = 1; t < patches.rows; ++t) {
      const size_t top = (t - 1) / across * side, left = (t - 1) % across * side;
      for (size_t i = 0; i < patches.columns; ++i) {
        patches.row(t)[i] =
            at(inputs_.src, {index_, i / (side * side), top + i / side % side, left + i % side});
      }
    }
    Matrix x = linear(patches, input.projection);
    std::ranges::copy(input.class_token.read().values, x.row(0).begin());
    return x + input.positions.read();
  }

  static Matrix convolve(const Matrix& frames, const Affine& kernel, size_t stride) {
    Matrix windows(frames.rows / stride, 3 * frames.columns);
    for (size_t t = 0; t < windows.rows; ++t) {
      for (size_t i = 0; i < windows.columns; ++i) {
        const size_t after = t * stride + i % 3;  // the frame, plus one
        if (after >= 1 && after <= frames.rows) windows.row(t)[i] = frames.row(after - 1)[i / 3];
      }
    }
    return activated(linear(windows, kernel), Activation::kGelu);
  }

  Matrix embed(const MelStem& input) const {
    Matrix bins(config_.mel_bins, config_.mel_frames);
    std::ranges::copy(inputs_.src.values.subspan(index_ * bins.values.size(), bins.values.size()),
                      bins.values.begin());
    return convolve(convolve(transposed(bins), input.conv1, 1), input.conv2, 2) + input.positions.read();
  }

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
    Matrix x = sample.embed();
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
    if (config.final_norm) x = layer_norm(x, model.final_norm, config.epsilon);
    record(states.output);
    states.padding.resize(batch * x.rows);
    Matrix tokens(0, x.columns);
    for (size_t t = 0; t < x.rows; ++t) {
      states.padding[row_of(t)] = sample.is_padding(t);
      if (states.padding[row_of(t)]) continue;
      tokens.values.insert(tokens.values.end(), x.row(t).begin(), x.row(t).end());
      ++tokens.rows;
    }
    const Matrix result = std::visit([&](const auto& head) { return apply_head(tokens, head); }, model.head);
    states.head.insert(states.head.end(), result.values.begin(), result.values.end());
  }
  return states;
}

}  // namespace enc8::tools
