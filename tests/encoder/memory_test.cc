#include <sys/resource.h>
#include <sys/wait.h>

#include <optional>

#include "support/models.h"
#include "support/runner.h"

namespace enc8::testing {
namespace {

struct Example {
  Converted converted = fixture("detr");
  Model model = value_of(Model::open(converted.file.bytes()));
  Case data = fixture_cases("detr")["grid"];
  Inputs inputs = data.inputs();
  Limits limits = {2, 20};
  std::vector<float> expected = Runner(converted.file.bytes(), limits).run(inputs);
  size_t weights = value_of(Encoder::bytes_needed(model));
  size_t scratch = value_of(Session::bytes_needed(model, limits));

  // Free of Catch2's macros, which are for one thread of one process.
  bool runs_in(std::span<std::byte> buffer) const {
    Arena arena(buffer);
    const Result<Encoder> encoder = Encoder::prepare(model, arena);
    return encoder && runs_on(*encoder, arena);
  }

  bool runs_on(const Encoder& encoder, Arena& arena) const {
    Result<Session> session = Session::create(encoder, limits, arena);
    std::vector<float> out(expected.size());
    return session && session->run(inputs, out) && same_bits(out, expected);
  }
};

TEST_CASE_METHOD(Example, "The queried size works at any alignment and with any contents") {
  for (size_t offset = 0; offset < 64; ++offset) {
    std::vector<std::byte> buffer(offset + weights + scratch, static_cast<std::byte>(offset * 4));
    CHECK(runs_in(std::span(buffer).subspan(offset)));
  }
}

TEST_CASE_METHOD(Example, "One byte less is an error that names the need, and takes nothing") {
  std::vector<std::byte> buffer(weights + scratch - 1);
  for (const size_t size : {size_t{0}, weights - 1}) {
    Arena arena({buffer.data(), size});
    check_fails(Encoder::prepare(model, arena).status(), Code::kArenaTooSmall,
                "needs " + std::to_string(weights));
    CHECK(arena.remaining() == size);
  }
  Arena arena(buffer);
  const Encoder encoder = value_of(Encoder::prepare(model, arena));
  check_fails(Session::create(encoder, limits, arena).status(), Code::kArenaTooSmall,
              "needs " + std::to_string(scratch));
}

TEST_CASE("Portable sizes suffice on every ISA") {
  const Converted converted = fixture(GENERATE(from_range(kFixtures)));
  const Model model = value_of(Model::open(converted.file.bytes()));
  const ArenaSizes portable = value_of(portable_arena_sizes(model, {3, 7, 2}));
  for (const Isa isa : supported_isas()) {
    CHECK(value_of(Encoder::bytes_needed(model, {isa})) <= portable.weights);
    CHECK(value_of(Session::bytes_needed(model, {3, 7, 2}, {isa})) <= portable.scratch);
  }
}

TEST_CASE("Callers' buffers may end at an unmapped page, and the output may replace the input") {
  ON_EVERY_ISA;
  const Converted model = fixture("odd-gelu-tanh");
  Runner runner(model.file.bytes(), {2, 7}, {isa});
  Random random;
  const Guarded<float> src(random.normal(size_t{7} * 2 * 21)), pos(random.normal(size_t{7} * 21)),
      addends(random.normal(49));
  const Guarded<bool> padding(14);
  for (size_t i = 0; i < 14; ++i) padding[i] = i % 5 == 0;
  const Inputs inputs = {.src = {src.span(), {7, 2, 21}},
                         .pos = {pos.span(), {7, 1, 21}},
                         .key_padding_mask = {padding.span(), {2, 7}},
                         .src_mask = {addends.span(), {7, 7}}};
  const std::vector<float> expected = runner.run(inputs);
  require_ok(runner.session.run(inputs, src.span()));
  CHECK(same_bits(src.span(), expected));
}

TEST_CASE("The file may be unmapped after prepare") {
  const std::string name = GENERATE(from_range(kFixtures));
  const Converted model = fixture(name);
  Case example = fixture_cases(name).rbegin()->second;
  std::optional<Guarded<std::byte>> file(std::in_place, model.file.bytes(), Model::kAlignment);
  Runner runner(file->span(), limits_for(model));
  file.reset();
  check_close(runner.run(example.inputs()), example["expected"], model.source.config.width);
}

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

TEST_CASE_METHOD(Example, "A pool's threads, or an executor with none, give the same bits", "[threads]") {
  const ThreadPool pool = value_of(ThreadPool::create(2));
  const Executor backwards = {[](void*, Executor::Task task, void* argument, size_t count) {
    while (count > 0) task(argument, --count);
  }};
  for (const Executor executor : {pool.executor(), backwards}) {
    CHECK(same_bits(Runner(converted.file.bytes(), {2, 20, 3}, {}, executor).run(inputs), expected));
  }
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
