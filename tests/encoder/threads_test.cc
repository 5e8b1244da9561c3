#include <atomic>
#include <cfenv>
#include <cfloat>
#include <functional>
#include <mutex>
#include <set>

#include "base/parallel.h"
#include "enc8/positions.h"
#include "encoder/example.h"
#include "platform/system.h"

namespace enc8::testing {
namespace {

using detail::os::usable_cores;
using namespace std::chrono_literals;

TEST_CASE_METHOD(Example, "Two sessions share one encoder, on two threads", "[threads]") {
  std::vector<std::byte> buffer(weights);
  Arena arena(buffer);
  const Encoder encoder = value_of(Encoder::prepare(model, arena));
  std::array<int, 2> successes = {};
  const auto work = [&](size_t index) {
    std::vector<std::byte> own(scratch);
    for (int i = 0; i < 20; ++i) {
      Arena own_arena(own);
      successes.at(index) += runs_on(encoder, own_arena);
    }
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  CHECK(successes == std::array{20, 20});
}

TEST_CASE_METHOD(Example, "A call on a session that is at work is an error, and disturbs nothing",
                 "[threads]") {
  // An executor runs in the middle of a call, so the second call comes just then.
  std::function<void()> intrude;
  const Executor intruding = {[](void* context, Executor::Task task, void* argument, size_t count) {
                                std::jthread(*static_cast<std::function<void()>*>(context)).join();
                                for (size_t i = 0; i < count; ++i) task(argument, i);
                              },
                              &intrude};
  Runner runner(converted.file.bytes(), {2, 20, 2}, {}, intruding);
  Status second;
  intrude = [&] { second = runner.attempt(inputs, expected.size()); };
  CHECK(same_bits(runner.run(inputs), expected));
  check_fails(second, Code::kBadArgument, "in use by another call");
  CHECK(same_bits(runner.run(inputs), expected));
}

TEST_CASE_METHOD(Example, "A pool's threads, or an executor with none, give the same bits", "[threads]") {
  const ThreadPool pool = value_of(ThreadPool::create(2));
  const Executor backwards = {[](void*, Executor::Task task, void* argument, size_t count) {
    while (count > 0) task(argument, --count);
  }};
  for (const Executor executor : {pool.executor(), backwards}) {
    CHECK(same_bits(Runner(converted.file.bytes(), {2, 20, 3}, {}, executor).run(inputs), expected));
  }
}

TEST_CASE("A pool runs each task once, for callers on several threads, awake or asleep", "[threads]") {
  const ThreadPool pool = value_of(ThreadPool::create(3));
  std::atomic<size_t> wrong = 0;
  const auto call = [&] {
    for (size_t round = 0; round < 300; ++round) {
      if (round % 100 == 0) std::this_thread::sleep_for(5ms);
      std::vector<int> runs(round % 9);
      detail::parallel_for(pool.executor(), runs.size(), [&](size_t i) {
        if (round % 100 == 50) std::this_thread::sleep_for(3ms);
        ++runs[i];
      });
      wrong += runs != std::vector(runs.size(), 1);
    }
  };
  std::jthread other(call);
  call();
  other.join();
  CHECK(wrong == 0);
}

TEST_CASE("A pool uses more than one thread, and no more than there are cores", "[threads]") {
  const ThreadPool pool = value_of(ThreadPool::create(Limits::kMaxThreads));
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const bool alone = usable_cores() == 1;
  detail::parallel_for(pool.executor(), Limits::kMaxThreads, [&](size_t) {
    const auto seen = [&] {
      const std::scoped_lock lock(mutex);
      threads.insert(std::this_thread::get_id());
      return threads.size();
    };
    for (int wait = 0; seen() < 2 && !alone && wait < 100; ++wait) std::this_thread::sleep_for(1ms);
  });
  CHECK(threads.size() >= (alone ? 1 : 2));
  CHECK(threads.size() <= usable_cores());
}

template <class Pool>
concept LendsExecutor = requires(Pool&& pool) {
  std::forward<Pool>(pool).executor();
};

TEST_CASE("NaN is found in any thread's share of the features", "[threads]") {
  const Converted model = fixture("post-relu");
  Runner runner(model.file.bytes(), {1, 5, 3});
  constexpr size_t kCount = size_t{5} * 32;
  const std::vector<float> good(kCount, 1);
  const size_t place = GENERATE(0, 53, 54, 107, 108, 159);
  std::vector<float> bad = good;
  bad[place] = NAN;
  const Shape shape = {5, 1, 32};
  check_fails(runner.attempt({.src = {bad, shape}}, kCount), Code::kNotFinite, "src holds NaN");
  check_fails(runner.attempt({.src = {good, shape}, .pos = {bad, shape}}, kCount), Code::kNotFinite,
              "pos holds NaN");
  CHECK(runner.attempt({.src = {good, shape}}, kCount).ok());
}

TEST_CASE("A temporary pool lends no executor") {
  STATIC_CHECK(LendsExecutor<ThreadPool&>);
  STATIC_CHECK_FALSE(LendsExecutor<ThreadPool>);
  STATIC_CHECK_FALSE(LendsExecutor<decltype(*ThreadPool::create(2))>);
}

#ifdef _WIN32
void enable_traps() { _controlfp(_EM_INEXACT | _EM_DENORMAL, _MCW_EM); }  // these two alone stay masked
void disable_traps() { _controlfp(_MCW_EM, _MCW_EM); }
unsigned enabled_traps() { return ~_controlfp(0, 0) & _MCW_EM; }
#else
void enable_traps() { feenableexcept(FE_ALL_EXCEPT & ~FE_INEXACT); }  // most ARM cores cannot trap
void disable_traps() { fedisableexcept(FE_ALL_EXCEPT); }
int enabled_traps() { return fegetexcept(); }
#endif

TEST_CASE_METHOD(Example, "The caller's rounding mode and traps change no bit, and are restored") {
  const int rounding = GENERATE(FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO);
  std::vector<float> out(expected.size()), pos(48), expected_pos(48);
  require_ok(sine_positions_2d({1, 2, 3, 8}, {}, expected_pos));

  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(rounding);
  enable_traps();
  const auto traps = enabled_traps();
  // New threads inherit the mode.
  Runner runner(converted.file.bytes(), {2, 20, 3});
  const bool ran = runner.session.run(inputs, out) && sine_positions_2d({1, 2, 3, 8}, {}, pos);
  const bool restored = std::fegetround() == rounding && enabled_traps() == traps;
  disable_traps();
  std::fesetround(FE_TONEAREST);

  CHECK((ran && restored));
  CHECK(same_bits(out, expected));
  CHECK(same_bits(pos, expected_pos));
}

}  // namespace
}  // namespace enc8::testing
