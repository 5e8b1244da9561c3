#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iostream>
#include <string>

#include "io/system.h"

namespace enc8::tools {

// A counter on standard error, shown only on a terminal and only once a job has taken a while.
class Progress {
 public:
  explicit Progress(size_t total) : total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { hide(); }

  // Clears the line for other output, until the next call of reach().
  void hide() {
    if (!shown_) return;
    std::cerr << '\r' << std::string(kWidest, ' ') << '\r' << std::flush;
    shown_ = false;
    next_ = Clock::now();
  }

  void reach(size_t done) {
    if (!terminal_ || Clock::now() < next_) return;
    std::cerr << '\r' << done << " of " << total_ << " (" << uint64_t{100} * done / total_ << "%)"
              << std::flush;
    shown_ = true;
    next_ = Clock::now() + kInterval;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{250};
  static constexpr size_t kWidest = 32;  // with counts of ten digits

  size_t total_;
  bool terminal_ = errors_go_to_terminal();
  bool shown_ = false;
  Clock::time_point next_ = Clock::now() + kInterval;
};

// Calls body(first, count) on each of the consecutive parts that make up `total`, and shows the progress.
template <class Body>
void in_steps(size_t total, size_t step, const Body& body) {
  Progress progress(total);
  for (size_t first = 0; first < total; first += step) {
    progress.reach(first);
    body(first, std::min(step, total - first));
  }
}

}  // namespace enc8::tools
