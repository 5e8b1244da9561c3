#include <algorithm>
#include <array>
#include <cmath>

#include "encoder/stages.h"

namespace enc8::detail {
namespace {

void copy_features(const Block& block) {
  for (size_t i = 0; i < block.size(); ++i) {
    const float* features = block.batch.features[block.tokens[i]];
    if (features != block.x(i)) std::copy_n(features, block.config.width, block.x(i));
  }
}

void embed_tokens(const Block& block) {
  const InputStage& stage = block.network.input;
  const Inputs& inputs = block.batch.inputs;
  const size_t width = block.config.width;
  for (size_t i = 0; i < block.size(); ++i) {
    const size_t index = block.batch.flat_index(block.tokens[i]);
    const size_t id = inputs.ids.values[index];
    float* x = block.x(i);
    block.rows.dequantize(stage.words[id], stage.word_scales[id], width, block.worker.staged);
    block.rows.mix(block.worker.staged, stage.word_rotation, width, block.worker.mixed);
    block.rows.multiply(block.worker.mixed, stage.word_gains, width, x);
    if (stage.types.first) {
      block.rows.add(x, stage.types[inputs.token_types.given() ? inputs.token_types.values[index] : 0], width,
                     x);
    }
    block.normalize(i, stage.positions[block.batch.state(block.tokens[i]).position], stage.norm, x);
  }
}

void gather_patch(const Config& config, const float* images, size_t sample, size_t patch, float* out) {
  const size_t side = config.patch_size, across = config.image_width / side;
  for (size_t channel = 0; channel < config.channels; ++channel) {
    const size_t top = (sample * config.channels + channel) * config.image_height + patch / across * side;
    for (size_t y = top; y < top + side; ++y) {
      out = std::copy_n(images + y * config.image_width + patch % across * side, side, out);
    }
  }
}

size_t project_some(const Block& block, size_t first) {
  const InputStage& stage = block.network.input;
  Worker& worker = block.worker;
  const size_t end = std::min(block.size(), first + block.batch.space.wide_rows);
  size_t patches = 0;
  for (const Token token : block.tokens.subspan(first, end - first)) {
    if (token.index == 0) continue;
    gather_patch(block.config, block.batch.inputs.src.values.data(), token.sample, token.index - 1,
                 worker.wide[patches++]);
  }
  block.rows.project(worker.wide, patches, stage.patch_projection, worker.deltas);

  for (size_t i = first, patch = 0; i < end; ++i) {
    const size_t index = block.tokens[i].index;
    const float* embedding = index == 0 ? stage.class_token : worker.deltas[patch++];
    block.rows.add(embedding, stage.positions[index], block.config.width, block.x(i));
  }
  return end;
}

// The three frames around `frame`, which are zero outside the spectrogram. Valid until the next call.
const float* gather_frames(const Block& block, Token frame) {
  const Config& config = block.config;
  const float* first_bin =
      block.batch.inputs.src.values.data() + frame.sample * config.mel_bins * config.mel_frames;
  float* out = block.worker.staged;
  for (size_t tap = 0; tap < 3; ++tap) {
    const size_t time = frame.index + tap - 1;  // wraps around before the start
    for (size_t bin = 0; bin < config.mel_bins; ++bin) {
      *out++ = time < config.mel_frames ? first_bin[bin * config.mel_frames + time] : 0;
    }
  }
  return block.worker.staged;
}

// out = gelu(convolution(input(i))). A row that overflows is marked with NaN, which then reaches its tokens.
template <class Input>
void convolve(const Block& block, const Linear& convolution, size_t count, const Input& input,
              Rows<float> out) {
  block.quantize(convolution, count, input);
  block.multiply(convolution, block.worker.narrow_bytes, count, out, Stage::kInput);
  for (size_t i = 0; i < count; ++i) {
    block.rows.gelu(kGeluErf, block.config.width, out[i]);
    if (!block.worker.narrow_bytes.scales[i].finite()) out[i][0] = NAN;
  }
}

// Token t needs the first convolution at frames 2t - 1, 2t and 2t + 1. Neighbours share one of them.
size_t convolve_some(const Block& block, size_t first) {
  const InputStage& stage = block.network.input;
  const size_t width = block.config.width;
  const Worker& worker = block.worker;

  std::array<Token, Workspace::kMaxBlockRows> frames;
  std::array<uint8_t, Workspace::kMaxBlockRows> middles;  // for each token, where frame 2t is among those
  size_t end = first, count = 0;
  for (; end < block.size() && count + 3 <= block.batch.space.block_rows; ++end) {
    const auto [sample, t] = block.tokens[end];
    const bool shared =
        count > 0 && frames[count - 1].sample == sample && frames[count - 1].index + 1 == 2 * t;
    if (t > 0 && !shared) frames[count++] = {sample, 2 * t - 1};
    middles[end] = static_cast<uint8_t>(count);
    frames[count++] = {sample, 2 * t};
    frames[count++] = {sample, 2 * t + 1};
  }
  convolve(
      block, stage.conv1, count, [&](size_t i) { return gather_frames(block, frames[i]); }, worker.heads);

  const auto three_rows = [&](size_t n) {
    const size_t first_tap = block.tokens[first + n].index == 0 ? 1 : 0;
    std::fill_n(worker.staged, first_tap * width, 0.0f);
    for (size_t tap = first_tap; tap < 3; ++tap) {
      std::copy_n(worker.heads[middles[first + n] + tap - 1], width, worker.staged + tap * width);
    }
    return worker.staged;
  };
  convolve(block, stage.conv2, end - first, three_rows, worker.deltas);
  for (size_t i = first; i < end; ++i) {
    block.rows.add(worker.deltas[i - first], stage.positions[block.tokens[i].index], width, block.x(i));
    block.expect_finite(i, std::isfinite(block.x(i)[0]));
  }
  return end;
}

// `take_some` does as many tokens from `first` on as the worker has rows for, and returns the next.
void in_parts(const Block& block, size_t (*take_some)(const Block&, size_t first)) {
  for (size_t first = 0; first < block.size();) first = take_some(block, first);
}

}  // namespace

void embed_inputs(const Block& block) {
  switch (block.config.input) {
    case InputKind::kFeatures: copy_features(block); break;
    case InputKind::kTokens: embed_tokens(block); break;
    case InputKind::kPixels: in_parts(block, project_some); break;
    case InputKind::kMel: in_parts(block, convolve_some); break;
  }
  block.worker.stopwatch.lap(Stage::kInput);
}

}  // namespace enc8::detail
