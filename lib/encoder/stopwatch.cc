#include "encoder/stopwatch.h"

#include <ctime>

namespace enc8 {

const char* stage_name(Stage stage) {
  constexpr std::array<const char*, kStageCount> kNames = {
      "input", "quantize", "q, k, v", "store keys", "attention", "out", "up", "activate", "down", "norm"};
  const auto index = static_cast<size_t>(stage);
  return index < kNames.size() ? kNames[index] : "unknown";
}

namespace detail {

// Not std::chrono, whose clocks would make C programs link the C++ library.
uint64_t Stopwatch::now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

void Stopwatch::record(Stage stage, uint64_t operations) {
  const uint64_t time = now();
  Profile::Entry& entry = profile_.stages[static_cast<size_t>(stage)];
  entry.nanoseconds += time - last_;
  entry.operations += operations;
  last_ = time;
}

void Stopwatch::add_to(Profile& total) const {
  for (size_t i = 0; i < kStageCount; ++i) {
    total.stages[i].nanoseconds += profile_.stages[i].nanoseconds;
    total.stages[i].operations += profile_.stages[i].operations;
  }
}

}  // namespace detail
}  // namespace enc8
