#include "encoder/workspace.h"

#include <algorithm>

namespace enc8::detail {
namespace {

// Whether the weights of `up` can stay in a core's cache. If so, it is better to go over them again for every
// few rows than to let a whole block's hidden units, large as floats, push everything out.
bool is_small(const Config& config) { return config.width * config.hidden <= size_t{640} << 10; }

size_t choose_block_rows(const Config& config, const Limits& limits) {
  constexpr size_t kLeast = 3;  // one output of a convolution needs three rows
  const size_t most = is_small(config) ? 96 : Workspace::kMaxBlockRows;
  return std::clamp(divide_up(limits.batch * limits.tokens, limits.threads), kLeast, most);
}

template <class T>
Rows<T> roomy_rows(Allotter& memory, size_t rows, size_t length) {
  return {memory.array<T>(row_stride<T>(length), rows), row_stride<T>(length)};
}

ByteRows quantized_rows(Allotter& memory, size_t rows, size_t length) {
  return {roomy_rows<uint8_t>(memory, rows, length), memory.array<RowScale>(rows)};
}

Worker lay_out_worker(const Config& config, size_t rows, size_t wide_rows, Allotter& memory) {
  const size_t patch = config.channels * config.patch_size * config.patch_size;
  const size_t convolution =
      config.input == InputKind::kMel ? 3 * std::max(config.mel_bins, config.width) : 0;
  const size_t narrow = std::max(config.width, convolution);
  return {.heads = roomy_rows<float>(memory, rows, config.width),
          .deltas = roomy_rows<float>(memory, rows, config.width),
          .wide = roomy_rows<float>(memory, wide_rows, std::max(config.hidden, patch)),
          .narrow_bytes = quantized_rows(memory, rows, narrow),
          .wide_bytes = quantized_rows(memory, rows, config.hidden),
          .staged = roomy_rows<float>(memory, 1, narrow).first,
          .mixed = roomy_rows<float>(memory, kRowGroup, narrow).first,
          .nonzeros = {roomy_rows<uint32_t>(memory, 1, config.hidden).first,
                       roomy_rows<uint8_t>(memory, 1, config.hidden).first,
                       roomy_rows<uint32_t>(memory, 1, config.hidden).first},
          .attention_scratch = memory.array<std::byte>(attention_scratch_bytes(config.width / config.heads))};
}

}  // namespace

Workspace* lay_out_workspace(const Config& config, const KernelSet& kernels, const Limits& limits,
                             Allotter& memory) {
  auto* place = memory.objects<Workspace>(1);
  Workspace space = {.limits = limits, .block_rows = choose_block_rows(config, limits)};
  space.wide_rows = is_small(config) ? std::min<size_t>(24, space.block_rows) : space.block_rows;
  space.workers = memory.objects<Worker>(limits.threads);
  for (size_t i = 0; i < limits.threads; ++i) {
    const Worker worker = lay_out_worker(config, space.block_rows, space.wide_rows, memory);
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
