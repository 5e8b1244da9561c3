#include "encoder/workspace.h"

#include <algorithm>

namespace enc8::detail {
namespace {

// A block's rows share one pass over a layer's weights. Where those fit in a core's cache, a smaller block
// lets them stay there.
size_t choose_block_rows(const Config& config, const Limits& limits) {
  constexpr uint64_t kCachedWeights = 2 << 20;
  constexpr size_t kLeast = 3;  // one output of a convolution needs three rows
  const uint64_t layer_weights = uint64_t{config.width} * (4 * config.width + 2 * config.hidden);
  const size_t best =
      layer_weights <= kCachedWeights ? Workspace::kMaxBlockRows / 2 : Workspace::kMaxBlockRows;
  return std::clamp(divide_up(limits.batch * limits.tokens, limits.threads), kLeast, best);
}

template <class T>
Rows<T> roomy_rows(Allotter& memory, size_t rows, size_t length) {
  return {memory.array<T>(row_stride<T>(length), rows), row_stride<T>(length)};
}

Worker lay_out_worker(const Config& config, size_t rows, Allotter& memory) {
  const size_t patch = config.channels * config.patch_size * config.patch_size;
  const size_t convolution =
      config.input == InputKind::kMel ? 3 * std::max(config.mel_bins, config.width) : 0;
  const size_t longest = std::max({config.width, config.hidden, convolution});
  return {.heads = roomy_rows<float>(memory, rows, config.width),
          .deltas = roomy_rows<float>(memory, rows, config.width),
          .wide = roomy_rows<float>(memory, rows, std::max(config.hidden, patch)),
          .bytes = roomy_rows<uint8_t>(memory, rows, longest),
          .scales = memory.objects<RowScale>(rows),
          .staged = roomy_rows<float>(memory, 1, longest).first,
          .mixed = roomy_rows<float>(memory, 1, longest).first,
          .nonzero_indices = memory.array<uint16_t>(config.hidden + 64),
          .nonzero_values = memory.array<uint8_t>(config.hidden + SparseRow::kGroup),
          .attention_scratch = memory.array<std::byte>(attention_scratch_bytes(config.width / config.heads))};
}

}  // namespace

Workspace* lay_out_workspace(const Config& config, const KernelSet& kernels, const Limits& limits,
                             Allotter& memory) {
  auto* place = memory.objects<Workspace>(1);
  Workspace space = {.limits = limits, .block_rows = choose_block_rows(config, limits)};
  space.workers = memory.objects<Worker>(limits.threads);
  for (size_t i = 0; i < limits.threads; ++i) {
    const Worker worker = lay_out_worker(config, space.block_rows, memory);
    if (space.workers) space.workers[i] = worker;
  }

  const size_t tokens = limits.batch * limits.tokens;
  space.states = memory.array<TokenState>(tokens);
  space.rows = memory.array<Token>(tokens);
  space.visible = memory.array<uint32_t>(tokens);
  space.keys = memory.array<Token>(tokens);
  space.samples = memory.objects<SampleKeys>(limits.batch);

  const size_t blocks = limits.batch * divide_up(limits.tokens, kBlockKeys);
  const size_t block_bytes = key_block_bytes(kernels.gemm, config.width / config.heads);
  space.key_blocks = {memory.array<std::byte>(block_bytes * config.heads, blocks), block_bytes};
  space.stored_keys = memory.objects<std::atomic<uint32_t>>(blocks);
  if (config.head != HeadKind::kNone) space.hidden_states = memory.array<float>(config.width, tokens);

  if (place) *place = space;
  return place;
}

}  // namespace enc8::detail
