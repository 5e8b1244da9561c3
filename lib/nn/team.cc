#include "nn/team.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"
#include "platform/float_mode.h"

namespace enc8::detail {
namespace {

// Many tokens go in full tiles. Few are cut evenly, so that even 16 keep every thread busy.
size_t tile_size(size_t tokens, size_t capacity, size_t threads) {
  const size_t tiles = round_up(divide_up(tokens, capacity), threads);
  return tiles > 4 * threads ? capacity : divide_up(tokens, tiles);
}

void record_overflows(TokenTile tile, Worker& worker, const Sequence& sequence, Step step) {
  if (worker.overflowed.none()) return;
  for (size_t i = 0; i < tile.size(); ++i) {
    Step& earliest = *sequence.overflows[tile[i]];
    if (worker.overflowed[i]) earliest = std::min(earliest, step);
  }
  worker.overflowed.reset();
}

}  // namespace

void Team::run_pass(std::span<const Token> tokens, const Sequence& sequence, Step step, const void* work,
                    void (*call)(const void*, TokenTile, Worker&)) const {
  if (tokens.empty()) return;
  const size_t size = tile_size(tokens.size(), workers.front().tile_rows, workers.size());
  const size_t threads = std::min(workers.size(), divide_up(tokens.size(), size));

  // A thread starts on the tile of its own number, whose rows it probably has in cache, then takes what is
  // left.
  std::atomic<size_t> unclaimed = threads * size;
  const auto take_tiles = [&](size_t thread) {
    Worker& worker = workers[thread];
    for (size_t first = thread * size; first < tokens.size(); first = unclaimed.fetch_add(size)) {
      const TokenTile tile = {tokens.subspan(first, std::min(size, tokens.size() - first)), first};
      worker.stopwatch.start();
      call(work, tile, worker);
      record_overflows(tile, worker, sequence, step);
    }
  };
  if (threads == 1) return take_tiles(0);
  parallel_for(executor, threads, [&](size_t thread) {
    const DefaultFloatMode float_mode;
    take_tiles(thread);
  });
}

}  // namespace enc8::detail
