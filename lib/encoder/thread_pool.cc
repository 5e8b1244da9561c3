#include <pthreadpool.h>

#include "base/fail.h"
#include "enc8/encoder.h"
#include "enc8/threads.h"

namespace enc8 {

Result<ThreadPool> ThreadPool::create(size_t threads) {
  if (threads == 0 || threads > Limits::kMaxThreads) {
    return detail::fail(Code::kBadArgument, "a pool has 1 to {} threads, not {}", Limits::kMaxThreads,
                        threads);
  }
  pthreadpool_t pool = pthreadpool_create(threads);
  if (!pool) return detail::fail(Code::kUnsupported, "could not start {} threads", threads);
  return ThreadPool(pool);
}

ThreadPool::~ThreadPool() { pthreadpool_destroy(static_cast<pthreadpool_t>(pool_)); }

Executor ThreadPool::executor() const {
  const auto run = [](void* pool, Executor::Task task, void* argument, size_t count) {
    pthreadpool_parallelize_1d(static_cast<pthreadpool_t>(pool), task, argument, count, 0);
  };
  return {run, pool_};
}

}  // namespace enc8
