// A parallel-for on the system's threads.
//
// A job is dealt out in shares: with n threads, share s is the tasks s, s + n, s + 2n and so on. Each share
// is offered to the same thread every time, whose cache then holds its data. The caller runs share 0, and
// then any share that its thread has not yet taken. So a job never waits for a thread that is asleep or has
// no core.
//
// When other work keeps the remaining cores busy, Linux is content to leave a thread on the caller's core.
// The two would then take turns, each spinning while it waits for the other, at half the speed of one thread
// alone. So a thread that finds itself there leaves.

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>

#include "base/fail.h"
#include "enc8/encoder.h"
#include "enc8/threads.h"
#include "platform/clock.h"
#include "platform/system.h"

namespace enc8 {
namespace {

namespace os = detail::os;

// Longer than the usual wait between two passes of a run. Waking a thread takes tens of microseconds.
constexpr uint64_t kSpinNanoseconds = 2'000'000;

void relax_core() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__arm__) || defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Returns whether `ready` came true within kSpinNanoseconds. It does not yield its core, which could leave
// two threads taking turns on one while another core is idle.
template <class Ready>
bool spin_until(const Ready& ready) {
  if (ready()) return true;
  for (const uint64_t end = detail::nanoseconds_now() + kSpinNanoseconds; detail::nanoseconds_now() < end;) {
    for (int i = 0; i < 200; ++i, relax_core()) {
      if (ready()) return true;
    }
  }
  return false;
}

// Where threads wait for a change in atomic variables: first spinning, then asleep.
class Signal {
 public:
  template <class Ready>
  void wait_until(const Ready& ready) {
    if (spin_until(ready)) return;
    monitor_.lock();
    ++sleepers_;
    while (!ready()) monitor_.wait();
    --sleepers_;
    monitor_.unlock();
  }

  // To be called after the change. All these atomics are sequentially consistent, so either a thread on its
  // way to sleep sees the change, or this sees the thread.
  void notify() {
    if (sleepers_ == 0) return;
    monitor_.lock();
    monitor_.wake_all();
    monitor_.unlock();
  }

 private:
  os::Monitor monitor_;
  std::atomic<size_t> sleepers_ = 0;
};

class alignas(64) Pool {
 public:
  // Null if the memory or a thread cannot be had.
  static Pool* start(size_t threads) {
    void* memory = os::allocate(sizeof(Pool) + (threads - 1) * sizeof(Helper), alignof(Pool));
    if (!memory) return nullptr;
    Pool* pool = ::new (memory) Pool;
    auto* helpers = reinterpret_cast<Helper*>(pool + 1);
    for (size_t i = 0; i + 1 < threads; ++i) {
      Helper* helper = ::new (helpers + i) Helper{.pool = pool, .share = i + 1};
      if (!helper->thread.start(*helper)) {
        stop(pool);
        return nullptr;
      }
      pool->helpers_ = {helpers, i + 1};
    }
    // So that the first job finds each thread running.
    pool->finished_.wait_until([&] { return pool->started_ == pool->helpers_.size(); });
    return pool;
  }

  static void stop(Pool* pool) {
    if (!pool->forked()) {
      for (Helper& helper : pool->helpers_) helper.state = State::kStopping;
      pool->offered_.notify();
      for (const Helper& helper : pool->helpers_) helper.thread.join();
      std::destroy_at(pool);
    }
    os::deallocate(pool);
  }

  void run(Executor::Task task, void* argument, size_t count) {
    if (helpers_.empty() || count <= 1 || forked()) {
      for (size_t i = 0; i < count; ++i) task(argument, i);
      return;
    }
    turn_.lock();
    job_ = {task, argument, count};
    callers_core_.store(os::current_core(), std::memory_order_relaxed);
    const std::span<Helper> asked = helpers_.first(std::min(helpers_.size(), count - 1));
    for (Helper& helper : asked) helper.state = State::kOffered;
    offered_.notify();

    run_share(0);
    for (Helper& helper : asked) take_share_of(helper);
    for (const Helper& helper : asked) finished_.wait_until([&] { return helper.state == State::kIdle; });
    turn_.unlock();
  }

 private:
  enum class State { kIdle, kOffered, kTaken, kStopping };

  struct alignas(64) Helper {
    void work() { pool->serve(*this); }

    Pool* pool;
    size_t share;
    std::atomic<State> state = State::kIdle;  // of its share
    os::Thread thread;
  };

  struct Job {
    Executor::Task task = nullptr;
    void* argument = nullptr;
    size_t count = 0;
  };

  void serve(Helper& helper) {
    leave_callers_core();
    ++started_;
    finished_.notify();
    while (helper.state != State::kStopping) {
      offered_.wait_until([&] {
        const State state = helper.state;
        return state == State::kOffered || state == State::kStopping;
      });
      leave_callers_core();
      take_share_of(helper);
    }
  }

  void leave_callers_core() const { os::leave_core(callers_core_.load(std::memory_order_relaxed)); }

  // Does nothing if another thread was first.
  void take_share_of(Helper& helper) {
    State offered = State::kOffered;
    if (!helper.state.compare_exchange_strong(offered, State::kTaken)) return;
    run_share(helper.share);
    helper.state = State::kIdle;
    finished_.notify();
  }

  void run_share(size_t share) const {
    for (size_t i = share; i < job_.count; i += helpers_.size() + 1) job_.task(job_.argument, i);
  }

  // A child of fork has none of the threads, and they may have held the locks. So it touches neither.
  bool forked() const { return os::process_id() != process_; }

  std::span<Helper> helpers_;  // they follow this object in its allocation
  int64_t process_ = os::process_id();
  os::Monitor turn_;  // held by the caller whose job is running
  std::atomic<size_t> started_ = 0;
  std::atomic<int> callers_core_ = os::current_core();
  Job job_;
  Signal offered_, finished_;
};

}  // namespace

Result<ThreadPool> ThreadPool::create(size_t threads) {
  if (threads == 0 || threads > Limits::kMaxThreads) {
    return detail::fail(Code::kBadArgument, "a pool has 1 to {} threads, not {}", Limits::kMaxThreads,
                        threads);
  }
  Pool* pool = Pool::start(std::min(threads, os::usable_cores()));
  if (!pool) {
    return detail::fail(Code::kUnsupported,
                        "could not start {} threads: the system's limit on threads or on memory is too low",
                        threads);
  }
  return ThreadPool(pool);
}

ThreadPool::~ThreadPool() {
  if (pool_) Pool::stop(static_cast<Pool*>(pool_));
}

Executor ThreadPool::executor() const& {
  const auto run = [](void* pool, Executor::Task task, void* argument, size_t count) {
    static_cast<Pool*>(pool)->run(task, argument, count);
  };
  return pool_ ? Executor{run, pool_} : Executor{};
}

}  // namespace enc8
