// Without an operating system there is no clock and there are no threads.

#include "base/fail.h"
#include "enc8/threads.h"
#include "platform/clock.h"

namespace enc8 {

// A Profile still counts operations.
uint64_t detail::nanoseconds_now() { return 0; }

Result<ThreadPool> ThreadPool::create(size_t) {
  return detail::fail(Code::kUnsupported,
                      "a thread pool needs an operating system: use one thread, or an executor of your own");
}

ThreadPool::~ThreadPool() {}  // NOLINT(modernize-use-equals-default): other systems' is not trivial

Executor ThreadPool::executor() const& { return {}; }

}  // namespace enc8
