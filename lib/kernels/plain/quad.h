#pragma once

// Dot products of four bytes in ordinary registers. A Quad is widened once, and then multiplied many times.

#include <cstdint>
#include <cstring>
#include <type_traits>

#if defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#endif

namespace enc8::detail {

#if defined(__ARM_FEATURE_SIMD32)

// With the DSP extension of the Cortex-M4, M7 and M33, one instruction multiplies two pairs of int16.
class Quad {
 public:
  template <class Byte>
  [[gnu::always_inline]] explicit Quad(const Byte* bytes) {
    uint32_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    // GCC 12 would give the rotation an instruction of its own.
    if constexpr (std::is_signed_v<Byte>) {
      asm("sxtb16 %0, %1, ror #8" : "=r"(odd_) : "r"(word));
      even_ = __sxtb16(word);
    } else {
      asm("uxtb16 %0, %1, ror #8" : "=r"(odd_) : "r"(word));
      even_ = __uxtb16(word);
    }
  }

  [[gnu::always_inline]] int32_t add_dot(const Quad& other, int32_t sum) const {
    return __smlad(odd_, other.odd_, __smlad(even_, other.even_, sum));
  }

 private:
  int16x2_t even_, odd_;
};

#else

class Quad {
 public:
  template <class Byte>
  [[gnu::always_inline]] explicit Quad(const Byte* bytes)
      : a_(bytes[0]), b_(bytes[1]), c_(bytes[2]), d_(bytes[3]) {}

  [[gnu::always_inline]] int32_t add_dot(const Quad& other, int32_t sum) const {
    return sum + a_ * other.a_ + b_ * other.b_ + c_ * other.c_ + d_ * other.d_;
  }

 private:
  int32_t a_, b_, c_, d_;
};

#endif

}  // namespace enc8::detail
