#include "platform/stopwatch.h"

namespace enc8 {

const char* stage_name(Stage stage) {
  constexpr std::array<const char*, kStageCount> kNames = {
      "input",    "quantize", "q, k, v", "store keys", "attention", "out",   "up",
      "activate", "down",     "norm",    "convolve",   "winograd",  "pixels"};
  const auto index = static_cast<size_t>(stage);
  return index < kNames.size() ? kNames[index] : "unknown";
}

namespace detail {

void Stopwatch::record(Stage stage, uint64_t operations) {
  const uint64_t time = nanoseconds_now();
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
