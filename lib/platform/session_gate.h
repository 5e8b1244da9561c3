#pragma once

#include <atomic>

#include "base/fail.h"
#include "platform/float_mode.h"

namespace enc8::detail {

// What every call of a session needs around it: the session to itself, and the default floating-point mode.
class SessionGate {
 public:
  // `work` returns a Status or a Result.
  template <class Work>
  auto enter(const Work& work) -> decltype(work()) {
    if (busy_.exchange(true, std::memory_order_acquire)) {
      return fail(Code::kBadArgument,
                  "the session is in use by another call; give each thread a session of its own");
    }
    const DefaultFloatMode float_mode;
    auto result = work();
    busy_.store(false, std::memory_order_release);
    return result;
  }

 private:
  std::atomic<bool> busy_ = false;
};

}  // namespace enc8::detail
