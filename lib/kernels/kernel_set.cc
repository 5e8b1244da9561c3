// The one table of ISAs. Dispatch, names, size queries, tests and benchmarks all read it.

#include "kernels/kernel_set.h"

#include <algorithm>

#include "base/fail.h"
#include "kernels/architecture.h"
#include "kernels/targets.h"
#include "kernels/xnnpack.h"

// Null where the kernel is not built.
#define X86(kernel) (kX86 ? (kernel) : nullptr)
#define ARM(kernel) (kArm ? (kernel) : nullptr)
#define ARM64(kernel) (kArm64 ? (kernel) : nullptr)

namespace enc8 {
namespace detail {
namespace {

using enum seven_bits::Correction;

// Where the kernel for i8mm is not built, this says how much spare memory it takes on a machine where it is.
constexpr GemmKernel kAbsentI8mm = {.prepares_operands = true};

// clang-format off
constexpr KernelSet kKernelSets[] = {
  {Isa::kScalar, "scalar", 0, kPlain ? &baseline::kGemm : &xnnpack::kScalar,
   {baseline::multiply_sparse, 127, 4}, &baseline::kAttention, &baseline::kRows, &baseline::kVerify},
  {Isa::kSse2, "sse2", cpu::kSse2, &xnnpack::kSse2,
   {baseline::multiply_sparse, 127, 4}, &baseline::kAttention, &baseline::kRows, &baseline::kVerify},
  {Isa::kSse41, "sse4.1", cpu::kSse41, &xnnpack::kSse41,
   {baseline::multiply_sparse, 127, 4}, &baseline::kAttention, &baseline::kRows, &baseline::kVerify},
  {Isa::kAvx2, "avx2", cpu::kAvx2, X86(&avx2::kGemm),
   {X86(avx2::multiply_sparse), 128, 4}, X86(&avx2::kAttention), X86(&avx2::kRows), X86(&avx2::kVerify),
   {X86(&avx2::kSevenBitGemm), kNarrow, {4, 4}, X86(avx2::measure_norms)}},
  {Isa::kAvxVnni, "avx-vnni", cpu::kAvxVnni, X86(&avx_vnni::kGemm),
   {X86(avx_vnni::multiply_sparse), 255, 6}, X86(&avx_vnni::kAttention), X86(&avx2::kRows), X86(&avx2::kVerify)},
  {Isa::kAvx512, "avx512", cpu::kAvx512, X86(&avx512::kGemm),
   {X86(avx512::multiply_sparse), 128, 4}, X86(&avx512::kAttention), X86(&avx512::kRows), X86(&avx2::kVerify),
   {X86(&avx512::kSevenBitGemm), kNarrow, {5, 10}, X86(avx512::measure_norms)}},
  {Isa::kAvx512Vnni, "avx512-vnni", cpu::kAvx512Vnni, X86(&avx512_vnni::kGemm),
   {X86(avx512_vnni::multiply_sparse), 255, 6}, X86(&avx512_vnni::kAttention), X86(&avx512::kRows), X86(&avx2::kVerify),
   {X86(&avx512_vnni::kSevenBitGemm), kWideWinograd, {14, 28}, nullptr, X86(avx512_vnni::round_paired), cpu::kSpareAdders}},
  {Isa::kNeon, "neon", cpu::kNeon, ARM(&baseline::kGemm),
   {baseline::multiply_sparse, 127, 4}, &baseline::kAttention, &baseline::kRows, &baseline::kVerify,
   {ARM(&baseline::kSevenBitGemm), kNarrowWinograd, {1, 2}, ARM(baseline::measure_norms)}},
  {Isa::kNeonDot, "neon-dot", cpu::kNeonDot, &xnnpack::kNeonDot,
   {ARM(neon_dot::multiply_sparse), 127, 4}, ARM(&neon_dot::kAttention), &baseline::kRows, &baseline::kVerify},
  {Isa::kNeonI8mm, "neon-i8mm", cpu::kNeonI8mm, kArm64 ? &neon_i8mm::kGemm : &kAbsentI8mm,
   {ARM(neon_dot::multiply_sparse), 127, 6}, ARM64(&neon_i8mm::kAttention), &baseline::kRows, &baseline::kVerify},
};
// clang-format on
static_assert(std::ranges::equal(kKernelSets, kAllIsas, {}, &KernelSet::isa));

// Null for a value that names no ISA.
const KernelSet* find_kernels(Isa isa) {
  const KernelSet* found = std::ranges::find(kKernelSets, isa, &KernelSet::isa);
  return found == std::end(kKernelSets) ? nullptr : found;
}

bool runs_here(const KernelSet* kernels) {
  const CpuFeatures usable = kPlain ? 0 : cpu_features();
  return kernels && (kernels->needs & ~usable) == 0;
}

}  // namespace

std::span<const KernelSet> all_kernel_sets() { return kKernelSets; }

const KernelSet& best_kernels() {
  const KernelSet* best = kKernelSets;
  for (const KernelSet& kernels : kKernelSets) {
    if (runs_here(&kernels)) best = &kernels;
  }
  return *best;
}

Result<const KernelSet*> select_kernels(Isa isa) {
  if (!isa_supported(isa))
    return fail(Code::kUnsupported, "this CPU cannot run the {} kernels", isa_name(isa));
  return isa == Isa::kBest ? &best_kernels() : find_kernels(isa);
}

}  // namespace detail

const char* isa_name(Isa isa) {
  if (const detail::KernelSet* kernels = detail::find_kernels(isa)) return kernels->name;
  return isa == Isa::kBest ? "best" : "unknown";
}

bool isa_supported(Isa isa) { return isa == Isa::kBest || detail::runs_here(detail::find_kernels(isa)); }

Isa best_isa() { return detail::best_kernels().isa; }

}  // namespace enc8
