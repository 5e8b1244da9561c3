// Processes that are forked, or short of threads or files.

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <optional>

#include "encoder/example.h"
#include "platform/system.h"

namespace enc8::testing {
namespace {

// A child that hangs is ended, and fails.
bool holds_in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_CASE_METHOD(Example, "After fork, the parent's pool runs in the child, and can be destroyed there") {
  std::optional<ThreadPool> pool = value_of(ThreadPool::create(2));
  Runner runner(converted.file.bytes(), {2, 20, 2}, {}, pool->executor());
  runner.run(inputs);
  CHECK(holds_in_child([&] {
    std::vector<float> out(expected.size());
    const bool ran = runner.session.run(inputs, out).ok();
    pool.reset();
    return ran && same_bits(out, expected);
  }));
}

TEST_CASE("A thread that cannot start is an error") {
  if (detail::os::usable_cores() == 1) SKIP("a pool starts no thread on one core");
  CHECK(holds_in_child([] {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SIZE_MAX / 16 * 15);
    pthread_setattr_default_np(&attributes);
    const Result<ThreadPool> pool = ThreadPool::create(2);
    return !pool && std::string_view(pool.status().message()).starts_with("could not start 2 threads");
  }));
}

TEST_CASE_METHOD(Example, "A process that can open no file, in /sys, /proc or anywhere, works silently") {
  std::array<int, 2> channel = {};
  REQUIRE(pipe(channel.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    dup2(channel[1], STDOUT_FILENO);
    dup2(channel[1], STDERR_FILENO);
    std::vector<std::byte> buffer(weights + scratch);
    const rlimit none = {0, 0};
    const bool locked = setrlimit(RLIMIT_NOFILE, &none) == 0 && fopen("/proc/cpuinfo", "r") == nullptr;
    _exit(locked && Model::open(converted.file.bytes()) && runs_in(buffer) && ThreadPool::create(2) ? 0 : 1);
  }
  close(channel[1]);
  char printed = 0;
  CHECK(read(channel[0], &printed, 1) == 0);
  close(channel[0]);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace
}  // namespace enc8::testing
