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
    return for_each_range({.count = count},
                          [&](size_t index, size_t, Worker& worker) { work(index, worker); });
  }

  // A pass that cuts `tokens` into tiles, and calls work(tile, worker) on each. Rows that overflow are
  // recorded in `sequence`, under `step`.
  template <class Work>
  void for_each_tile(std::span<const Token> tokens, const Sequence& sequence, Step step,
                     const Work& work) const {
    if (tokens.empty()) return;
    for_each_range(cut_into_tiles(tokens.size()), [&](size_t first, size_t count, Worker& worker) {
      const TokenTile tile = {tokens.subspan(first, count), first};
      work(tile, worker);
      if (worker.any_overflowed()) record_overflows(tile, worker, sequence, step);
    });
  }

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

  // How a pass cuts its indices: into even shares, and those into ranges.
  struct Cut {
    size_t count = 0;
    size_t unit = 1;   // shares start at multiples of this
    size_t range = 1;  // the length of each but the last of a share
  };

  template <class Work>
  bool for_each_range(const Cut& cut, const Work& work) const {
    return run_pass(cut, &work, [](const void* erased, size_t first, size_t count, Worker& worker) {
      (*static_cast<const Work*>(erased))(first, count, worker);
    });
  }

  bool run_pass(const Cut& cut, const void* work,
                void (*call)(const void* work, size_t first, size_t count, Worker&)) const;
  Cut cut_into_tiles(size_t tokens) const;
  static void record_overflows(TokenTile tile, const Worker& worker, const Sequence& sequence, Step step);

  std::span<Share> shares_;
  std::span<Worker> workers_;
  Executor executor_;
};

}  // namespace enc8::detail
