#include "tasks/workspace.h"

#include <algorithm>

#include "base/fail.h"

namespace enc8::detail {
namespace {

// A thread works on the stem, a layer or the head, never on two at once.
size_t bytes_per_worker(const Network& network, size_t tile_rows) {
  MemoryPlan memory;
  const ScratchPlan plan = {memory, *network.kernels, tile_rows};
  memory.overlay([&] { network.stem_type->plan_scratch(plan, network.config); },
                 [&] { static_cast<void>(LayerScratch(plan, network.stack.sizes)); },
                 [&] {
                   if (network.head) network.head->plan_scratch(plan);
                 });
  return memory.bytes_needed();
}

Team plan_team(MemoryPlan& memory, const Network& network, const Limits& limits, Executor executor) {
  const size_t tokens = limits.batch * limits.tokens;
  static_assert(Team::kFewTokens <= KeyStore::kMostTokensByHeads);  // either way, a thread takes all tokens
  const size_t share =
      std::max(divide_up(tokens, limits.threads), std::min(tokens, KeyStore::kMostTokensByHeads));
  const size_t tile_rows = std::max(choose_tile_rows(network.stack.sizes, share), kLeastTileRows);
  return {memory,  *network.kernels, limits.threads, tile_rows, bytes_per_worker(network, tile_rows),
          executor};
}

}  // namespace

Result<Limits> complete_limits(const Config& config, Limits limits) {
  if (limits.tokens == 0) limits.tokens = config.max_tokens;
  if (limits.batch == 0 || limits.tokens == 0 || limits.threads == 0) {
    return fail(Code::kBadArgument, "the limits on batch, tokens and threads must each be at least 1");
  }
  if (limits.batch > Limits::kMaxBatch || limits.tokens > Limits::kMaxTokens ||
      limits.threads > Limits::kMaxThreads ||
      saturating_multiply(limits.batch, limits.tokens) > Limits::kMaxRows) {
    return fail(Code::kOverLimit,
                "a session takes at most {} samples, {} tokens each, {} tokens in all, and {} threads",
                Limits::kMaxBatch, Limits::kMaxTokens, Limits::kMaxRows, Limits::kMaxThreads);
  }
  if (config.max_tokens != 0 && limits.tokens > config.max_tokens) {
    return fail(Code::kOverLimit, "the limit is {} tokens, and the model has positions for {}", limits.tokens,
                config.max_tokens);
  }
  return limits;
}

Workspace* plan_workspace(MemoryPlan& memory, const Network& network, const Limits& limits,
                          Executor executor) {
  const size_t tokens = limits.batch * limits.tokens;
  const auto plan = [&](size_t) {
    return Workspace{.network = &network,
                     .limits = limits,
                     .team = plan_team(memory, network, limits, executor),
                     .keys = {memory, network.stack.sizes.attention, limits.batch, limits.tokens,
                              limits.threads, network.stack.sizes.kept_input_width()},
                     .rows = memory.array<Token>(tokens),
                     .picked = memory.array<Token>(limits.batch, Pooling::kMostPicked),
                     .overflows = memory.array<Step>(tokens),
                     .hidden_states = memory.array<float>(network.config.width, network.head ? tokens : 0)};
  };
  return memory.objects(1, plan).data();
}

}  // namespace enc8::detail
