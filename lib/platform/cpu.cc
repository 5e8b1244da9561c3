#include "platform/cpu.h"

#include <atomic>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace enc8::detail {

#if defined(__x86_64__)

CpuFeatures decode_features(const X86Identity& identity) {
  constexpr uint32_t kAvxVnniBit = 1 << 4;  // older compilers' cpuid.h lacks it
  constexpr uint32_t kAvxState = 0x06, kAvx512State = 0xe0;
  const auto has_all = [](uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; };
  const bool avx2 = has_all(identity.xcr0, kAvxState) &&
                    has_all(identity.leaf1_ecx, bit_AVX | bit_FMA | bit_F16C) &&
                    has_all(identity.leaf7_ebx, bit_AVX2 | bit_BMI | bit_BMI2);
  const bool avx512 =
      avx2 && has_all(identity.xcr0, kAvx512State) &&
      has_all(identity.leaf7_ebx, bit_AVX512F | bit_AVX512CD | bit_AVX512VL | bit_AVX512DQ | bit_AVX512BW);

  CpuFeatures features = cpu::kSse2;
  if (has_all(identity.leaf1_ecx, bit_SSE4_1)) features |= cpu::kSse41;
  if (avx2) features |= cpu::kAvx2;
  if (avx2 && has_all(identity.leaf7_1_eax, kAvxVnniBit)) features |= cpu::kAvxVnni;
  if (avx512) features |= cpu::kAvx512;
  if (avx512 && has_all(identity.leaf7_ecx, bit_AVX512VNNI)) features |= cpu::kAvx512Vnni;
  // Only AMD's designs have SSE4a.
  if (avx2 && has_all(identity.extended1_ecx, bit_SSE4a)) features |= cpu::kSpareAdders;
  return features;
}

// Not __builtin_cpu_supports, which reports nothing on CPUs that are neither Intel's nor AMD's.
static CpuFeatures detect_features() {
  X86Identity identity;
  uint32_t unused = 0, last_subleaf = 0;
  __get_cpuid(1, &unused, &unused, &identity.leaf1_ecx, &unused);
  __get_cpuid_count(7, 0, &last_subleaf, &identity.leaf7_ebx, &identity.leaf7_ecx, &unused);
  if (last_subleaf >= 1) __get_cpuid_count(7, 1, &identity.leaf7_1_eax, &unused, &unused, &unused);
  __get_cpuid(0x80000001, &unused, &unused, &identity.extended1_ecx, &unused);
  if (identity.leaf1_ecx & bit_OSXSAVE) asm volatile("xgetbv" : "=a"(identity.xcr0), "=d"(unused) : "c"(0));
  return decode_features(identity);
}

#elif defined(__aarch64__) && defined(__linux__)

static CpuFeatures detect_features() {
  // From Linux's asm/hwcap.h, which older sysroots have without them.
  constexpr unsigned long kDotProductBit = 1UL << 20, kI8mmBit = 1UL << 13;
  return cpu::kNeon | (getauxval(AT_HWCAP) & kDotProductBit ? cpu::kNeonDot : 0) |
         (getauxval(AT_HWCAP2) & kI8mmBit ? cpu::kNeonI8mm : 0);
}

// Linux answers for the register MIDR_EL1, with the value of the core that asks.
bool on_cortex_a55() {
  constexpr unsigned long kCpuidBit = 1UL << 11;
  if (!(getauxval(AT_HWCAP) & kCpuidBit)) return false;
  uint64_t midr = 0;
  asm volatile("mrs %0, midr_el1" : "=r"(midr));
  const uint64_t implementer = midr >> 24 & 0xff, part = midr >> 4 & 0xfff;
  constexpr uint64_t kArm = 0x41, kQualcomm = 0x51;  // which calls it Kryo Silver
  return (implementer == kArm && part == 0xd05) ||
         (implementer == kQualcomm && (part == 0x803 || part == 0x805));
}

#elif defined(__aarch64__) && defined(__APPLE__)

// A name that the system does not know stands for a feature that it does not support.
static bool has_feature(const char* name) {
  int32_t present = 0;
  size_t size = sizeof present;
  return sysctlbyname(name, &present, &size, nullptr, 0) == 0 && present != 0;
}

static CpuFeatures detect_features() {
  return cpu::kNeon | (has_feature("hw.optional.arm.FEAT_DotProd") ? cpu::kNeonDot : 0) |
         (has_feature("hw.optional.arm.FEAT_I8MM") ? cpu::kNeonI8mm : 0);
}

#elif defined(__arm__) && defined(__linux__)

static CpuFeatures detect_features() {
  constexpr unsigned long kDotProductBit = 1UL << 24;  // HWCAP_ASIMDDP, since Linux 6.2
  return cpu::kNeon | (getauxval(AT_HWCAP) & kDotProductBit ? cpu::kNeonDot : 0);
}

#else

// Only a build for NEON asks: one of the plain kernels does not.
static CpuFeatures detect_features() { return cpu::kNeon; }

#endif

#if defined(__aarch64__) && !defined(__linux__)
bool on_cortex_a55() { return false; }
#endif

// In a virtual machine, each cpuid takes microseconds. Threads that race here store the same value.
CpuFeatures cpu_features() {
  static constinit std::atomic<CpuFeatures> known = 0;
  if (known.load(std::memory_order_relaxed) == 0) known.store(detect_features(), std::memory_order_relaxed);
  return known.load(std::memory_order_relaxed);
}

}  // namespace enc8::detail
