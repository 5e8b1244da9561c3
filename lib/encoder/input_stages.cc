#include <algorithm>
#include <array>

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

void embed_patches(const Block& block) {
  const InputStage& stage = block.network.input;
  Worker& worker = block.worker;
  size_t patches = 0;
  for (const Token token : block.tokens) {
    if (token.index == 0) continue;
    gather_patch(block.config, block.batch.inputs.src.values.data(), token.sample, token.index - 1,
                 worker.wide[patches++]);
  }
  block.rows.project(worker.wide, patches, stage.patch_projection, worker.deltas);

  for (size_t i = 0, patch = 0; i < block.size(); ++i) {
    const size_t index = block.tokens[i].index;
    const float* embedding = index == 0 ? stage.class_token : worker.deltas[patch++];
    block.rows.add(embedding, stage.positions[index], block.config.width, block.x(i));
  }
}

// The three frames around `frame`, which are zero outside the spectrogram.
void gather_frames(const Config& config, const float* spectrograms, size_t sample, size_t frame, float* out) {
  const float* first_bin = spectrograms + sample * config.mel_bins * config.mel_frames;
  for (size_t tap = 0; tap < 3; ++tap) {
    const size_t time = frame + tap - 1;  // wraps around before the start
    for (size_t bin = 0; bin < config.mel_bins; ++bin) {
      *out++ = time < config.mel_frames ? first_bin[bin * config.mel_frames + time] : 0;
    }
  }
}

// Token t needs the first convolution at frames 2t - 1, 2t and 2t + 1. Neighbours share one of them. Takes as
// many tokens from `first` on as the worker has rows for, and returns the next.
size_t convolve_some(const Block& block, size_t first) {
  const InputStage& stage = block.network.input;
  const size_t width = block.config.width;
  Worker& worker = block.worker;

  std::array<uint8_t, Workspace::kMaxBlockRows> middles;  // for each token, the row of frame 2t
  size_t end = first, frames = 0;
  for (; end < block.size() && frames + 3 <= block.batch.space.block_rows; ++end) {
    const Token token = block.tokens[end];
    const bool follows =
        end > first && block.batch.flat_index(block.tokens[end - 1]) + 1 == block.batch.flat_index(token);
    const size_t middle = size_t{2} * token.index;
    for (size_t frame = follows || middle == 0 ? middle : middle - 1; frame <= middle + 1; ++frame) {
      gather_frames(block.config, block.batch.inputs.src.values.data(), token.sample, frame, worker.staged);
      block.expect_finite(end, block.quantize(stage.conv1, worker.staged, frames++));
    }
    middles[end] = static_cast<uint8_t>(frames - 2);
  }
  block.multiply(stage.conv1, frames, worker.heads, Stage::kInput);
  for (size_t frame = 0; frame < frames; ++frame) block.rows.gelu(kGeluErf, width, worker.heads[frame]);

  for (size_t i = first; i < end; ++i) {
    const size_t first_tap = block.tokens[i].index == 0 ? 1 : 0;
    std::fill_n(worker.staged, first_tap * width, 0.0f);
    for (size_t tap = first_tap; tap < 3; ++tap) {
      std::copy_n(worker.heads[middles[i] + tap - 1], width, worker.staged + tap * width);
    }
    block.expect_finite(i, block.quantize(stage.conv2, worker.staged, i - first));
  }
  block.multiply(stage.conv2, end - first, worker.deltas, Stage::kInput);
  for (size_t i = first; i < end; ++i) {
    block.rows.gelu(kGeluErf, width, worker.deltas[i - first]);
    block.rows.add(worker.deltas[i - first], stage.positions[block.tokens[i].index], width, block.x(i));
  }
  return end;
}

void embed_spectrogram(const Block& block) {
  for (size_t first = 0; first < block.size();) first = convolve_some(block, first);
}

}  // namespace

void embed_inputs(const Block& block) {
  switch (block.config.input) {
    case InputKind::kFeatures: copy_features(block); break;
    case InputKind::kTokens: embed_tokens(block); break;
    case InputKind::kPixels: embed_patches(block); break;
    case InputKind::kMel: embed_spectrogram(block); break;
  }
  block.worker.stopwatch.lap(Stage::kInput);
}

}  // namespace enc8::detail
