#pragma once

#include <cstddef>

#include "enc8/threads.h"

namespace enc8::detail {

// Calls work(i) for each i below `count`, in any order and on any threads, and returns when all are done.
template <class Work>
void parallel_for(const Executor& executor, size_t count, Work work) {
  executor.run(
      executor.context, [](void* argument, size_t i) { (*static_cast<Work*>(argument))(i); }, &work, count);
}

}  // namespace enc8::detail
