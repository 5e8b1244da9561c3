#pragma once

#include <array>

namespace enc8 {

// A set of kernels. Within an architecture, later ones are preferred.
enum class Isa {
  kBest,  // the best that this CPU runs
  kScalar,
  kSse2,
  kSse41,
  kAvx2,
  kAvxVnni,
  kAvx512,
  kAvx512Vnni,
  kNeon,
  kNeonDot,
  kNeonI8mm,
};

inline constexpr std::array kAllIsas = {Isa::kScalar,  Isa::kSse2,    Isa::kSse41,      Isa::kAvx2,
                                        Isa::kAvxVnni, Isa::kAvx512,  Isa::kAvx512Vnni, Isa::kNeon,
                                        Isa::kNeonDot, Isa::kNeonI8mm};

// Such as "avx2" or "neon-dot".
const char* isa_name(Isa isa);

// Whether this build has the kernels and this CPU runs them.
bool isa_supported(Isa isa);

Isa best_isa();

}  // namespace enc8
