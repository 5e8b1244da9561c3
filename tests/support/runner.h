#pragma once

#include <catch_amalgamated.hpp>
#include <span>
#include <thread>
#include <vector>

#include "enc8/encoder.h"
#include "reference/accuracy.h"
#include "support/memory.h"

namespace enc8::testing {

inline void require_ok(const Status& status) {
  INFO(status.message());
  REQUIRE(status.ok());
}

template <class T>
T value_of(Result<T> result) {
  require_ok(result.status());
  return std::move(*result);
}

inline void check_fails(const Status& status, Code code, const std::string& text) {
  CHECK_THAT(status.message(), Catch::Matchers::ContainsSubstring(text));
  CHECK(status.code() == code);
}

// A caller's own parallel-for.
inline constexpr Executor kThreadPerTask = {[](void*, Executor::Task task, void* argument, size_t count) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (size_t i = 0; i < count; ++i) threads.emplace_back(task, argument, i);
}};

// An encoder and a session, each in a dirty buffer of exactly its size.
struct Runner {
  Runner(std::span<const std::byte> bytes, const Limits& limits, const Options& options = {},
         Executor executor = kThreadPerTask)
      : model(value_of(Model::open(bytes))),
        weights(value_of(Encoder::bytes_needed(model, options))),
        scratch(value_of(Session::bytes_needed(model, limits, options))),
        encoder(value_of(Encoder::prepare(model, weights_arena, options))),
        session(value_of(Session::create(encoder, limits, scratch_arena, executor))) {}

  std::vector<float> run(const Inputs& inputs) {
    const Guarded<float> out(value_of(encoder.output_shape(inputs)).count());
    require_ok(session.run(inputs, out.span()));
    return {out.span().begin(), out.span().end()};
  }

  // For inputs that must be refused. `count` is the size of the output.
  Status attempt(const Inputs& inputs, size_t count) {
    std::vector<float> out(count);
    return session.run(inputs, out);
  }

  Model model;
  Guarded<std::byte> weights, scratch;
  Arena weights_arena{weights.span()}, scratch_arena{scratch.span()};
  Encoder encoder;
  Session session;
};

// One int8 product keeps about 38 dB, and two layers are a dozen of them: 27 dB if their noise simply added
// up. A mistake in the logic costs far more, as the tests of inverted masks show.
inline constexpr double kMedianFloor = 25, kWorstFloor = 15;

inline void check_close(std::span<const float> actual, std::span<const float> expected, size_t width) {
  const tools::Accuracy accuracy = tools::measure_accuracy(actual, expected, width);
  CHECK(accuracy.median_snr >= kMedianFloor);
  CHECK(accuracy.first_percentile_snr >= kWorstFloor);
}

}  // namespace enc8::testing
