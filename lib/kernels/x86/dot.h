#pragma once

// The one operation that sets the x86 targets apart: a dot product of four bytes in each 32-bit lane.

#include <cstring>

#include "kernels/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

inline constexpr bool kVnni = ENC8_VNNI;
inline constexpr bool kAvx512 = HWY_TARGET == HWY_AVX3;

// Without VNNI, two neighbouring products are first added in int16, and must not exceed it.
// This is assembly because Highway's VNNI target demands extensions that Cascade Lake lacks, and because
// GCC 12 copies the accumulator around each use of an intrinsic.
HWY_INLINE void add_dot(Ints& sums, Ints unsigned_bytes, Ints signed_bytes) {
  auto raw = sums.raw;  // an operand that is a member would keep a tile's whole array in memory
  if constexpr (kVnni && kAvx512) {
    asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(unsigned_bytes.raw), "v"(signed_bytes.raw));
  } else if constexpr (kVnni) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(unsigned_bytes.raw), "x"(signed_bytes.raw));
  } else {
    const auto pairs =
        hn::SatWidenMulPairwiseAdd(kI16, hn::BitCast(kU8, unsigned_bytes), hn::BitCast(kI8, signed_bytes));
    asm("vpaddd %1, %0, %0" : "+v"(raw) : "v"(hn::WidenMulPairwiseAdd(kI32, pairs, hn::Set(kI16, 1)).raw));
  }
  sums.raw = raw;
}

HWY_INLINE Ints load_quads(const void* from) {
  return hn::BitCast(kI32, hn::Load(kU8, static_cast<const uint8_t*>(from)));
}
HWY_INLINE void store_quads(Ints quads, void* to) {
  hn::Store(hn::BitCast(kU8, quads), kU8, static_cast<uint8_t*>(to));
}

HWY_INLINE Ints splat_quad(const void* from) {
  int32_t quad = 0;
  std::memcpy(&quad, from, sizeof quad);
  return hn::Set(kI32, quad);
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
