#include <catch_amalgamated.hpp>

#include "platform/cpu.h"
#include "platform/system.h"

namespace enc8::detail {
namespace {

#ifdef __x86_64__
TEST_CASE("AVX2 and AVX-512 go by the CPU's bits and the system's support, whoever made the CPU") {
  // The bits, from Intel's manual: SSE4.1, FMA, OSXSAVE, AVX and F16C; BMI, AVX2 and BMI2; the SSE and AVX
  // state.
  X86Identity identity = {.leaf1_ecx = 1 << 19 | 1 << 12 | 1 << 27 | 1 << 28 | 1 << 29,
                          .leaf7_ebx = 1 << 3 | 1 << 5 | 1 << 8,
                          .xcr0 = 0x07};
  constexpr CpuFeatures kSse = cpu::kSse2 | cpu::kSse41;
  CHECK(decode_features(identity) == (kSse | cpu::kAvx2));

  identity.leaf7_ebx |= 1 << 16 | 1 << 17 | 1 << 28 | 1 << 30 | 1U << 31;  // F, DQ, CD, BW and VL
  identity.leaf7_ecx = 1 << 11;                                            // VNNI
  CHECK(decode_features(identity) == (kSse | cpu::kAvx2));
  identity.xcr0 = 0xe7;
  CHECK(decode_features(identity) == (kSse | cpu::kAvx2 | cpu::kAvx512 | cpu::kAvx512Vnni));
  identity.extended1_ecx = 1 << 6;  // SSE4a
  CHECK(decode_features(identity) & cpu::kSpareAdders);
  identity.xcr0 = 0x07;
  CHECK(decode_features(identity) == (kSse | cpu::kAvx2 | cpu::kSpareAdders));
  identity.xcr0 = 0x03;
  CHECK(decode_features(identity) == kSse);
}
#endif

#ifdef __linux__
TEST_CASE("A thread can leave its core, and may then still use them all") {
  const size_t cores = os::usable_cores();
  int moves = 0;  // the scheduler may undo any one of them
  for (int i = 0; i < 20; ++i) {
    const int core = os::current_core();
    os::leave_core(core);
    moves += os::current_core() != core;
  }
  CHECK((cores == 1 ? moves == 0 : moves >= 10));
  CHECK(os::usable_cores() == cores);
}
#endif

}  // namespace
}  // namespace enc8::detail
