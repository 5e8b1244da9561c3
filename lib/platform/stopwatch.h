#pragma once

#include <cstdint>

#include "enc8/profile.h"
#include "platform/clock.h"

namespace enc8::detail {

// Charges one thread's time to stages. While it is off, each call is one untaken branch per tile.
class Stopwatch {
 public:
  void reset(bool on) {
    on_ = on;
    if (on) profile_ = {};
  }

  void start() {
    if (on_) last_ = nanoseconds_now();
  }

  // Charges the time since the last call.
  void lap(Stage stage, uint64_t operations = 0) {
    if (on_) record(stage, operations);
  }

  void add_to(Profile& total) const;

 private:
  void record(Stage stage, uint64_t operations);

  bool on_ = false;
  uint64_t last_ = 0;
  Profile profile_;
};

}  // namespace enc8::detail
