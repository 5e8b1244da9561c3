#pragma once

// What the CPU can do. It is asked directly, or through the auxiliary vector or sysctl. No file is read, so
// this works in any sandbox.

#include <cstdint>

namespace enc8::detail {

// A set of these bits.
using CpuFeatures = uint32_t;

namespace cpu {
inline constexpr CpuFeatures kSse2 = 1 << 0;
inline constexpr CpuFeatures kSse41 = 1 << 1;
inline constexpr CpuFeatures kAvx2 = 1 << 2;  // with FMA, F16C, BMI and BMI2
inline constexpr CpuFeatures kAvxVnni = 1 << 3;
inline constexpr CpuFeatures kAvx512 = 1 << 4;  // F, CD, VL, DQ and BW
inline constexpr CpuFeatures kAvx512Vnni = 1 << 5;
inline constexpr CpuFeatures kNeon = 1 << 6;
inline constexpr CpuFeatures kNeonDot = 1 << 7;
inline constexpr CpuFeatures kNeonI8mm = 1 << 8;
// Beside the pipes that multiply vectors of integers, at least two more add them: AMD's cores with AVX2.
inline constexpr CpuFeatures kSpareAdders = 1 << 9;
}  // namespace cpu

CpuFeatures cpu_features();

#if defined(__x86_64__)
// The registers that cpuid and xgetbv fill. Only their bits count, never the vendor's name.
struct X86Identity {
  uint32_t leaf1_ecx = 0;
  uint32_t leaf7_ebx = 0;
  uint32_t leaf7_ecx = 0;
  uint32_t leaf7_1_eax = 0;
  uint32_t xcr0 = 0;  // the registers that the system saves when it switches threads
  uint32_t extended1_ecx = 0;
};

CpuFeatures decode_features(const X86Identity& identity);
#endif

#if defined(__aarch64__)
// Whether this thread is on a Cortex-A55 now. Beside bigger cores it may move at any time, so this is only a
// hint. It costs about as much as a system call.
bool on_cortex_a55();
#endif

}  // namespace enc8::detail
