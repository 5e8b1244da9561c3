#pragma once

#include <cfenv>
#include <cstdint>

namespace enc8::detail {

// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps nothing, whatever the app
// has set. The kernels round by the current mode, and make NaN and inf on purpose. Afterwards the app has its
// own mode and exception flags back.
#if defined(__arm__) && !defined(__linux__)

// Newlib's <fenv.h> does nothing, or is missing. In the FPU's one register, zero is the default.
class DefaultFloatMode {
 public:
  DefaultFloatMode() : callers_(exchange_fpscr(0)) {}
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { exchange_fpscr(callers_); }

 private:
  static uint32_t exchange_fpscr([[maybe_unused]] uint32_t value) {
    uint32_t old = 0;
#if defined(__ARM_FP)
    asm volatile("vmrs %0, fpscr\n vmsr fpscr, %1" : "=&r"(old) : "r"(value) : "memory");
#endif
    return old;
  }

  uint32_t callers_;
};

#elif defined(__x86_64__)

// The vectors' mode is one register, which takes a few cycles to set where <fenv.h> takes hundreds. Only
// MinGW's math library computes by the x87's mode, and that is all that its fesetenv sets.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
#ifdef __MINGW64__
    std::fegetenv(&callers_x87_);
    std::fesetenv(FE_PC64_ENV);
#endif
    set_mxcsr(kAllMasked);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() {
#ifdef __MINGW64__
    std::fesetenv(&callers_x87_);
#endif
    set_mxcsr(callers_mxcsr_);
  }

 private:
  static constexpr uint32_t kAllMasked = 0x1f80;

  static void set_mxcsr(uint32_t value) { asm volatile("ldmxcsr %0" : : "m"(value) : "memory"); }

  uint32_t callers_mxcsr_ = __builtin_ia32_stmxcsr();
#ifdef __MINGW64__
  std::fenv_t callers_x87_;
#endif
};

#else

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

#endif

}  // namespace enc8::detail
