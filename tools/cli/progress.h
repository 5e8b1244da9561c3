#pragma once

#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <iostream>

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
    std::cerr << "\r\033[K" << std::flush;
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

  size_t total_;
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point next_ = Clock::now() + kInterval;
};

}  // namespace enc8::tools
