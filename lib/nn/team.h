#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>

#include "enc8/threads.h"
#include "nn/sequence.h"
#include "nn/worker.h"

namespace enc8::detail {

// A session's threads.
class Team {
 public:
  // Each worker gets `bytes` of `memory`. One needs no executor.
  Team(MemoryPlan& memory, const KernelSet& kernels, size_t threads, size_t tile_rows, size_t bytes,
       Executor executor);

  // A pass: calls work(index, worker) for each index below `count`, and returns when all are done. The result
  // is false if any call marked an overflow.
  template <class Work>
  bool for_each_index(size_t count, const Work& work) const {
    return for_each_range(count, 1, [&](size_t index, size_t, Worker& worker) { work(index, worker); });
  }

  // A pass that cuts `tokens` into tiles, and calls work(tile, worker) on each. Rows that overflow are
  // recorded in `sequence`, under `step`.
  //
  // If the work's weights come `from_memory`, threads with a few rows each would all wait for all of them.
  // So up to kFewTokens then stay one tile, and the threads share its products.
  static constexpr size_t kFewTokens = 24;
  template <class Work>
  void for_each_tile(std::span<const Token> tokens, const Sequence& sequence, Step step, const Work& work,
                     bool from_memory = false) const {
    if (tokens.empty()) return;
    const bool as_one =
        from_memory && size() > 1 && tokens.size() <= std::min(kFewTokens, leader().tile_rows);
    leader().idle_team = as_one ? this : nullptr;
    for_each_range(as_one ? 1 : tokens.size(), tile_size(tokens.size()),
                   [&](size_t first, size_t count, Worker& worker) {
                     const TokenTile tile = {as_one ? tokens : tokens.subspan(first, count), first};
                     work(tile, worker);
                     worker.record_overflows(tile, sequence, step);
                   });
    leader().idle_team = nullptr;
  }

  // For the leader of such a pass: each thread multiplies by its share of the outputs.
  void multiply(const GemmKernel& kernel, const GemmJob& job) const;

  // Around a run: its times are added to `profile`, unless that is null.
  void start_timing(const Profile* profile) const;
  void finish_timing(Profile* profile) const;

  size_t size() const { return workers_.size(); }

  // For work on the calling thread, between passes.
  Worker& leader() const { return workers_.front(); }

 private:
  struct alignas(MemoryPlan::kAlignment) Share {
    std::atomic<size_t> unclaimed = 0;  // its first such index
  };

  // Cuts `count` indices into even shares, and those into ranges of up to `range`.
  template <class Work>
  bool for_each_range(size_t count, size_t range, const Work& work) const {
    return run_pass(count, range, &work, [](const void* erased, size_t first, size_t length, Worker& worker) {
      (*static_cast<const Work*>(erased))(first, length, worker);
    });
  }

  bool run_pass(size_t count, size_t range, const void* work,
                void (*call)(const void* work, size_t first, size_t length, Worker&)) const;
  size_t tile_size(size_t tokens) const;

  std::span<Share> shares_;
  std::span<Worker> workers_;
  Executor executor_;
};

}  // namespace enc8::detail
