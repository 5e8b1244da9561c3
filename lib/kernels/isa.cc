// Asks the CPU itself, or the auxiliary vector: no file is read, so this works in any sandbox.

#include "enc8/isa.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace enc8 {
namespace {

#if defined(__x86_64__)

// Older compilers' __builtin_cpu_supports does not know this one.
bool has_avx_vnni() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax >> 4 & 1);
}

bool cpu_runs(Isa isa) {
  __builtin_cpu_init();  // in case this is called from a static initializer
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
  switch (isa) {
    case Isa::kSse2: return true;
    case Isa::kSse41: return __builtin_cpu_supports("sse4.1");
    case Isa::kAvx2: return avx2;
    case Isa::kAvxVnni: return avx2 && has_avx_vnni();
    case Isa::kAvx512: return avx512;
    case Isa::kAvx512Vnni: return avx512 && __builtin_cpu_supports("avx512vnni");
    default: return false;
  }
}

#elif defined(__aarch64__) && defined(__linux__)

bool cpu_runs(Isa isa) {
  // From Linux's asm/hwcap.h, which older sysroots have without them.
  constexpr unsigned long kAsimdDotProduct = 1UL << 20;
  constexpr unsigned long kI8mm = 1UL << 13;
  switch (isa) {
    case Isa::kNeon: return true;
    case Isa::kNeonDot: return getauxval(AT_HWCAP) & kAsimdDotProduct;
    case Isa::kNeonI8mm: return getauxval(AT_HWCAP2) & kI8mm;
    default: return false;
  }
}

#else

bool cpu_runs(Isa isa) { return isa == Isa::kNeon; }

#endif

}  // namespace

const char* isa_name(Isa isa) {
  switch (isa) {
    case Isa::kBest: return "best";
    case Isa::kScalar: return "scalar";
    case Isa::kSse2: return "sse2";
    case Isa::kSse41: return "sse4.1";
    case Isa::kAvx2: return "avx2";
    case Isa::kAvxVnni: return "avx-vnni";
    case Isa::kAvx512: return "avx512";
    case Isa::kAvx512Vnni: return "avx512-vnni";
    case Isa::kNeon: return "neon";
    case Isa::kNeonDot: return "neon-dot";
    case Isa::kNeonI8mm: return "neon-i8mm";
  }
  return "unknown";
}

bool isa_supported(Isa isa) { return isa == Isa::kBest || isa == Isa::kScalar || cpu_runs(isa); }

Isa best_isa() {
  Isa best = Isa::kScalar;
  for (const Isa isa : kAllIsas) {
    if (isa_supported(isa)) best = isa;
  }
  return best;
}

}  // namespace enc8
