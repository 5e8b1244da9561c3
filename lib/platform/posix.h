#pragma once

// See system.h.

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace enc8::detail::os {

inline uint64_t monotonic_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

inline size_t usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
}

// The core that this thread is on, or -1.
inline int current_core() {
#ifdef __linux__
  return sched_getcpu();
#else
  return -1;
#endif
}

// Moves this thread to another of its cores, if it is on that one. It stays free to run on all of them.
inline void leave_core([[maybe_unused]] int core) {
#ifdef __linux__
  cpu_set_t allowed;
  if (core < 0 || core != current_core() || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
#endif
}

inline int64_t process_id() { return getpid(); }

// Null on failure.
inline void* allocate(size_t size, size_t alignment) {
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
}

inline void deallocate(void* memory) { std::free(memory); }

// A lock, and a condition to wait for while it is held.
class Monitor {
 public:
  ~Monitor() {
    pthread_cond_destroy(&condition_);
    pthread_mutex_destroy(&mutex_);
  }

  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }
  void wait() { pthread_cond_wait(&condition_, &mutex_); }
  void wake_all() { pthread_cond_broadcast(&condition_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t condition_ = PTHREAD_COND_INITIALIZER;
};

class Thread {
 public:
  // Calls `worker.work()` on a new thread. Returns false if there is none to be had.
  template <class Worker>
  bool start(Worker& worker) {
    const auto work = [](void* argument) -> void* {
      static_cast<Worker*>(argument)->work();
      return nullptr;
    };
    return pthread_create(&thread_, nullptr, work, &worker) == 0;
  }

  void join() const { pthread_join(thread_, nullptr); }

 private:
  pthread_t thread_ = {};
};

}  // namespace enc8::detail::os
