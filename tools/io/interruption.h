#pragma once

// Lets a host that outlives Ctrl-C, such as Python, stop a long job. The program needs none of this.

#include <functional>
#include <utility>

namespace enc8::tools {

// While it lives, each interruption_point() on this thread calls `check`, which throws to stop the job.
class Interruptible {
 public:
  explicit Interruptible(std::function<void()> check)
      : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}
  ~Interruptible() { innermost = outer_; }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;

 private:
  friend void interruption_point();

  static inline thread_local Interruptible* innermost = nullptr;

  std::function<void()> check_;
  Interruptible* outer_;
};

// For a place that a long job passes often, and where an exception may leave it.
inline void interruption_point() {
  if (Interruptible::innermost) Interruptible::innermost->check_();
}

}  // namespace enc8::tools
