#include "reference/stem.h"

#include <algorithm>

#include "nn/sinusoid.h"
#include "reference/arithmetic.h"
#include "reference/tensors.h"

namespace enc8::tools {
namespace {

class SampleStem {
 public:
  SampleStem(const Config& config, const Inputs& inputs, size_t index)
      : config_(config), inputs_(inputs), index_(index) {}

  Matrix embed(std::monostate) const { return features_of(config_, inputs_, inputs_.src, index_); }

  Matrix embed(const TokenStem& input) const {
    Matrix x(inputs_.ids.shape[1], config_.width);
    const int padding_id = input.position_padding_id;
    size_t counted = 0;
    for (size_t t = 0; t < x.rows; ++t) {
      const int32_t id = at(inputs_.ids, {index_, t});
      if (id < 0 || static_cast<size_t>(id) >= config_.vocabulary)
        continue;  // skipped padding may hold anything
      const size_t position = padding_id < 0 ? t : padding_id + (id == padding_id ? 0 : ++counted);
      Matrix row = input.words.slice(id, 1).read();
      if (input.positions.rows != 0) row = row + input.positions.slice(position, 1).read();
      const size_t type = inputs_.token_types.given() ? at(inputs_.token_types, {index_, t}) : 0;
      if (type < config_.token_types) row = row + input.types.slice(type, 1).read();
      std::ranges::copy(row.values, x.row(t).begin());
    }
    if (input.sinusoid) x = x + sinusoid(x.rows);
    return layer_norm(x, input.norm, config_.epsilon);
  }

  Matrix embed(const PatchStem& input) const {
    const size_t side = config_.patch_size, across = config_.image_width / side;
    Matrix patches(config_.max_tokens, config_.channels * side * side);
    const size_t prefix = input.prefix_tokens.rows;
    for (size_t t = prefix; t < patches.rows; ++t) {
      const size_t top = (t - prefix) / across * side, left = (t - prefix) % across * side;
      for (size_t i = 0; i < patches.columns; ++i) {
        patches.row(t)[i] =
            at(inputs_.src, {index_, i / (side * side), top + i / side % side, left + i % side});
      }
    }
    Matrix x = linear(patches, input.projection);
    std::ranges::copy(input.prefix_tokens.read().values, x.values.begin());
    x = x + input.positions.read();
    return input.norm ? layer_norm(x, *input.norm, config_.epsilon) : x;
  }

  Matrix embed(const FeatureStem& input) const {
    const auto with_positions = [&](const Matrix& x) {
      if (input.sinusoid) return x + sinusoid(x.rows);
      return input.positions.rows != 0 ? x + input.positions.slice(0, x.rows).read() : x;
    };
    Matrix x = embed(std::monostate());
    if (input.projection) x = linear(x, *input.projection);
    if (input.positions_skip_class_token) x = with_positions(x);
    x = stacked(input.class_token.read(), x);
    return input.positions_skip_class_token ? x : with_positions(x);
  }

  Matrix embed(const MelStem& input) const {
    Matrix bins(config_.mel_bins, config_.mel_frames);
    std::ranges::copy(inputs_.src.values.subspan(index_ * bins.values.size(), bins.values.size()),
                      bins.values.begin());
    const Matrix frames = activated(convolve(transposed(bins), input.conv1, 1), Activation::kGelu);
    return activated(convolve(frames, input.conv2, 2), Activation::kGelu) + input.positions.read();
  }

 private:
  Matrix sinusoid(size_t tokens) const {
    Matrix positions(tokens, config_.width);
    for (size_t t = 0; t < tokens; ++t)
      detail::write_sinusoid(static_cast<double>(t), config_.width, positions.row(t).data());
    return positions;
  }

  const Config& config_;
  const Inputs& inputs_;
  size_t index_;
};

}  // namespace

Matrix features_of(const Config& config, const Inputs& inputs, const Tensor<float>& tensor, size_t sample) {
  const bool batch_first = !is_sequence_first(config, inputs);
  Matrix x(tensor.shape[batch_first ? 1 : 0], tensor.shape[2]);
  for (size_t t = 0; t < x.rows; ++t) {
    for (size_t i = 0; i < x.columns; ++i)
      x.row(t)[i] = batch_first ? at(tensor, {sample, t, i}) : at(tensor, {t, sample, i});
  }
  return x;
}

Matrix run_stem(const FloatModel& model, const Inputs& inputs, size_t sample) {
  const SampleStem embedder(model.config, inputs, sample);
  return std::visit([&](const auto& stem) { return embedder.embed(stem); }, model.stem);
}

}  // namespace enc8::tools
