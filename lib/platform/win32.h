#pragma once

// See system.h, and posix.h for what each name promises. All of this is in Windows itself, so an app needs no
// library of POSIX threads.

#include <malloc.h>
#include <process.h>
#include <windows.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace enc8::detail::os {

inline uint64_t monotonic_nanoseconds() {
  LARGE_INTEGER ticks, frequency;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&frequency);
  // Whole seconds go apart, or the product would overflow within an hour.
  constexpr int64_t kSecond = 1'000'000'000;
  return ticks.QuadPart / frequency.QuadPart * kSecond +
         ticks.QuadPart % frequency.QuadPart * kSecond / frequency.QuadPart;
}

inline size_t usable_cores() {
  // The mask is empty for a process that spans several groups of 64 cores.
  DWORD_PTR allowed = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  return allowed != 0 ? static_cast<size_t>(std::popcount(allowed))
                      : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

// Where a thread runs is left to the system.
inline int current_core() { return -1; }
inline void leave_core(int) {}

inline int64_t process_id() { return GetCurrentProcessId(); }

inline void* allocate(size_t size, size_t alignment) { return _aligned_malloc(size, alignment); }
inline void deallocate(void* memory) { _aligned_free(memory); }

class Monitor {
 public:
  void lock() { AcquireSRWLockExclusive(&lock_); }
  void unlock() { ReleaseSRWLockExclusive(&lock_); }
  void wait() { SleepConditionVariableSRW(&condition_, &lock_, INFINITE, 0); }
  void wake_all() { WakeAllConditionVariable(&condition_); }

 private:
  SRWLOCK lock_ = SRWLOCK_INIT;
  CONDITION_VARIABLE condition_ = CONDITION_VARIABLE_INIT;
};

class Thread {
 public:
  template <class Worker>
  bool start(Worker& worker) {
    const auto work = [](void* argument) -> unsigned {
      static_cast<Worker*>(argument)->work();
      return 0;
    };
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library returns a handle as a number
    thread_ = reinterpret_cast<HANDLE>(_beginthreadex(nullptr, 0, work, &worker, 0, nullptr));
    return thread_ != nullptr;
  }

  void join() const {
    WaitForSingleObject(thread_, INFINITE);
    CloseHandle(thread_);
  }

 private:
  HANDLE thread_ = nullptr;
};

}  // namespace enc8::detail::os
