#include "encoder/block.h"

#include <algorithm>
#include <atomic>

namespace enc8::detail {
namespace {

// Many tokens go in full blocks. Few are cut evenly, so that even 16 keep every thread busy.
size_t block_size(size_t tokens, size_t capacity, size_t threads) {
  const size_t blocks = round_up(divide_up(tokens, capacity), threads);
  return blocks > 4 * threads ? capacity : divide_up(tokens, blocks);
}

struct Job {
  // A thread starts on the block of its own number, whose rows it probably has in cache, then takes what is
  // left.
  static void run_task(void* argument, size_t thread) {
    Job& job = *static_cast<Job*>(argument);
    Worker& worker = job.batch.space.workers[thread];
    for (size_t first = thread * job.size; first < job.tokens.size();
         first = job.unclaimed.fetch_add(job.size)) {
      worker.stopwatch.start();
      job.work({job.batch, job.tokens.subspan(first, std::min(job.size, job.tokens.size() - first)), worker,
                job.step});
    }
  }

  const Batch& batch;
  std::span<const Token> tokens;
  void (*work)(const Block&);
  uint16_t step;
  size_t size;
  std::atomic<size_t> unclaimed;
};

}  // namespace

void for_each_block(const Batch& batch, std::span<const Token> tokens, size_t step,
                    void (*work)(const Block&)) {
  if (tokens.empty()) return;
  const Workspace& space = batch.space;
  const size_t size = block_size(tokens.size(), space.block_rows, space.limits.threads);
  const size_t tasks = std::min(space.limits.threads, divide_up(tokens.size(), size));
  Job job = {batch, tokens, work, static_cast<uint16_t>(step), size, tasks * size};
  if (tasks == 1) {
    Job::run_task(&job, 0);
  } else {
    space.executor.run(space.executor.context, Job::run_task, &job, tasks);
  }
}

}  // namespace enc8::detail
