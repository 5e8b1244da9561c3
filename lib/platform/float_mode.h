#pragma once

#include <cfenv>

namespace enc8::detail {

// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps nothing, whatever the app
// has set. The kernels round by the current mode, and make NaN and inf on purpose. Afterwards the app has its
// own mode and exception flags back.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_;
};

}  // namespace enc8::detail
