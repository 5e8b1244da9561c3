#pragma once

#include <cstddef>
#include <utility>

#include "enc8/status.h"

namespace enc8 {

// A parallel-for. `run` calls task(argument, i) once for each i below `count`, and returns when all are done.
// Tasks never wait for each other, so any order and any number of threads will do.
struct Executor {
  using Task = void (*)(void* argument, size_t index);

  void (*run)(void* context, Task task, void* argument, size_t count) = nullptr;
  void* context = nullptr;
};

// Threads for an app that has none to lend. Creating a pool is the library's only use of the heap.
class ThreadPool {
 public:
  // `threads` includes the thread that calls Session::run. The pool has no more threads than the process may
  // use cores. After fork, the child's calls run on the calling thread alone.
  static Result<ThreadPool> create(size_t threads);

  ThreadPool(ThreadPool&& other) noexcept : pool_(std::exchange(other.pool_, nullptr)) {}
  ThreadPool& operator=(ThreadPool&& other) noexcept {
    std::swap(pool_, other.pool_);
    return *this;
  }
  ~ThreadPool();

  // Valid until the pool is destroyed, even if it is moved. Sessions that share it take turns.
  Executor executor() const&;
  Executor executor() const&& = delete;  // the pool would be gone before the first run

 private:
  explicit ThreadPool(void* pool) : pool_(pool) {}

  void* pool_;
};

}  // namespace enc8
