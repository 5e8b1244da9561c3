#include "platform/clock.h"

#include <ctime>

namespace enc8::detail {

// Not std::chrono, whose clocks would make C programs link the C++ library.
uint64_t nanoseconds_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

}  // namespace enc8::detail
