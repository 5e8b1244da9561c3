#include "nn/team.h"

#include "base/parallel.h"
#include "platform/float_mode.h"

namespace enc8::detail {

Team::Team(MemoryPlan& memory, const KernelSet& kernels, size_t threads, size_t tile_rows, size_t bytes,
           Executor executor)
    : shares_(memory.objects(threads, [](size_t) { return Share(); })), executor_(executor) {
  workers_ = memory.objects(threads, [&](size_t) {
    auto* own = memory.array<std::byte>(bytes);
    return Worker{kernels, tile_rows, {own, own ? bytes : 0}};
  });
}

void Team::start_timing(const Profile* profile) const {
  for (Worker& worker : workers_) worker.stopwatch.reset(profile != nullptr);
}

void Team::finish_timing(Profile* profile) const {
  if (!profile) return;
  for (const Worker& worker : workers_) worker.stopwatch.add_to(*profile);
}

// Each thread starts on a share of consecutive indices, whose data lie together and are probably in its
// cache. Then it helps with the others' shares.
bool Team::run_pass(size_t count, size_t range, const void* work,
                    void (*call)(const void*, size_t, size_t, Worker&)) const {
  const size_t threads = std::min(size(), count);
  const auto share_start = [=](size_t thread) {
    return thread * (count / threads) + std::min(thread, count % threads);
  };
  for (size_t thread = 0; thread < threads; ++thread)
    shares_[thread].unclaimed.store(share_start(thread), std::memory_order_relaxed);
  // A long share ends in short ranges, so that the threads finish close together.
  const size_t last_ranges =
      threads > 1 && count > 4 * threads * range ? std::min(range, kMaxTileQueries) : range;

  std::atomic<bool> finite = true;
  const auto take_work = [&](size_t thread) {
    Worker& worker = workers_[thread];
    for (size_t turn = 0; turn < threads; ++turn) {
      const size_t owner = (thread + turn) % threads, end = share_start(owner + 1);
      std::atomic<size_t>& unclaimed = shares_[owner].unclaimed;
      for (size_t next = 0; (next = unclaimed.load(std::memory_order_relaxed)) < end;) {
        const size_t length = end - next > range + range / 4 ? range : last_ranges;
        const size_t first = unclaimed.fetch_add(length, std::memory_order_relaxed);
        if (first >= end) break;
        worker.stopwatch.start();
        call(work, first, std::min(length, end - first), worker);
        if (!worker.any_overflowed()) continue;
        finite = false;
        worker.overflowed = {};
      }
    }
  };
  if (threads <= 1) {
    take_work(0);
  } else {
    parallel_for(executor_, threads, [&](size_t thread) {
      const DefaultFloatMode float_mode;
      take_work(thread);
    });
  }
  return finite;
}

void Team::multiply(const GemmKernel& kernel, const GemmJob& job) const {
  parallel_for(executor_, size(), [&](size_t thread) {
    const DefaultFloatMode float_mode;
    const size_t outputs = job.matrix.outputs, panels = divide_up(outputs, kFilePacking.nr);
    const auto start = [&](size_t part) { return panels * part / size() * kFilePacking.nr; };
    const size_t first = start(thread);
    GemmJob share = job;
    share.matrix = some_outputs(kernel, job.matrix, first, std::min(outputs, start(thread + 1)) - first);
    share.out = job.out.from(0, first);
    if (thread != 0) share.spare = workers_[thread].memory.data();
    if (share.matrix.outputs != 0) detail::multiply(kernel, share);
  });
}

// A share is cut evenly, but between vectors of queries: attention takes as long for part of one as for all.
size_t Team::tile_size(size_t tokens) const {
  const size_t capacity = leader().tile_rows, share = divide_up(tokens, size());
  return std::min(capacity, round_up(divide_up(share, divide_up(share, capacity)), 16));
}

}  // namespace enc8::detail
