#include "enc8/positions.h"

#include "base/sizes.h"
#include "base/tensors.h"
#include "nn/sinusoid.h"
#include "platform/float_mode.h"
#include "tasks/input_masks.h"

namespace enc8 {

using namespace detail;

namespace {

// A row or a column of a sample's grid. A cell's position is the share of the line's unpadded cells up to it.
void embed_line(const InputMasks& masks, Token first, size_t step, size_t cells, TokenRows<float> out,
                size_t channels) {
  const auto cell = [&](size_t i) {
    return Token{first.sample, static_cast<uint32_t>(first.index + i * step)};
  };
  double total = 0, count = 0;
  for (size_t i = 0; i < cells; ++i) total += !masks.is_padding(cell(i));
  for (size_t i = 0; i < cells; ++i) {
    count += !masks.is_padding(cell(i));
    write_sinusoid(grid_position(count, total), channels, out[cell(i)]);
  }
}

}  // namespace

Status sine_positions_2d(const Grid& grid, const Inputs& inputs, std::span<float> out) {
  const DefaultFloatMode float_mode;
  const Extent extent = {grid.batch, saturating_multiply(grid.height, grid.width), inputs.layout};
  if (grid.channels == 0 || grid.channels % 2 != 0) {
    return fail(Code::kBadShape, "2-D sine positions need an even number of channels, not {}", grid.channels);
  }
  if (extent.batch == 0 || extent.batch > Limits::kMaxBatch || extent.tokens == 0 ||
      extent.tokens > Limits::kMaxTokens) {
    return fail(Code::kBadShape, "{} grids of {} x {} are empty or past the limits", grid.batch, grid.height,
                grid.width);
  }
  ENC8_TRY(check_count("out", Tensor<float>{out, {extent.batch, extent.tokens, grid.channels}}));
  const Shape& kept = inputs.attention_mask.flags.shape;
  const Result<InputMasks> mask = InputMasks::check(
      {.key_padding_mask = inputs.key_padding_mask, .attention_mask = inputs.attention_mask}, extent,
      kept.rank == 4 ? kept[1] : 1);
  ENC8_TRY(mask.status());

  const size_t half = grid.channels / 2;
  const TokenRows<float> down = token_rows(out.data(), extent, grid.channels);
  const TokenRows<float> across = token_rows(out.data() + half, extent, grid.channels);
  for (uint32_t sample = 0; sample < grid.batch; ++sample) {
    for (uint32_t x = 0; x < grid.width; ++x)
      embed_line(*mask, {sample, x}, grid.width, grid.height, down, half);
    for (uint32_t y = 0; y < grid.height; ++y) {
      embed_line(*mask, {sample, static_cast<uint32_t>(y * grid.width)}, 1, grid.width, across, half);
    }
  }
  return {};
}

Status sine_positions_1d(size_t tokens, size_t channels, std::span<float> out) {
  const DefaultFloatMode float_mode;
  ENC8_TRY(check_count("out", Tensor<float>{out, {tokens, channels}}));
  for (size_t token = 0; token * channels < out.size(); ++token) {
    write_sinusoid(static_cast<double>(token), channels, &out[token * channels]);
  }
  return {};
}

}  // namespace enc8
