#pragma once

#include <algorithm>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace enc8::testing {

// The same numbers on every run. Set $ENC8_SEED to explore others.
class Random {
 public:
  size_t between(size_t least, size_t most) { return least + engine_() % (most - least + 1); }
  bool chance(double probability) { return std::bernoulli_distribution(probability)(engine_); }

  std::vector<float> normal(size_t count, float deviation = 1, float mean = 0) {
    std::normal_distribution<float> distribution(mean, deviation);
    std::vector<float> values(count);
    for (float& value : values) value = distribution(engine_);
    return values;
  }

  template <class T>
  std::vector<T> integers(size_t count, int least, int most) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(least + static_cast<int>(between(0, most - least)));
    return values;
  }

 private:
  static unsigned long seed() {
    const char* chosen = std::getenv("ENC8_SEED");
    return chosen ? std::stoul(chosen) : 1;
  }

  std::mt19937 engine_ = std::mt19937(seed());
};

}  // namespace enc8::testing
