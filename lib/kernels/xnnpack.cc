// The one file that includes XNNPACK. It calls micro-kernels directly, because XNNPACK's
// operators allocate and its configuration is process-wide. The choices follow src/configs/gemm-config.c.

#include "kernels/xnnpack.h"

#include <xnnpack/gemm.h>
#include <xnnpack/microfnptr.h>

#include <algorithm>
#include <array>
#include <limits>

#include "kernels/architecture.h"
#include "kernels/repack.h"
#include "platform/cpu.h"

#define ENC8_MICROKERNEL(name) xnn_qd8_f32_qc8w_gemm_minmax_ukernel_##name

namespace enc8::detail {
namespace {

static_assert(sizeof(RowScale) == sizeof(xnn_qd8_quantization_params) &&
              offsetof(RowScale, scale) == offsetof(xnn_qd8_quantization_params, inv_scale));
static_assert(row_stride<uint8_t>(64) >= 64 + XNN_EXTRA_BYTES);

// Even a single row goes through the full-height kernel: on ARM the one-row kernels round differently.
template <auto kMicrokernel, size_t kMr, Packing kPacking>
void run_microkernel(const GemmJob& job) {
  constexpr float kInf = std::numeric_limits<float>::infinity();
  constexpr xnn_f32_minmax_params kNoClamp = {{-kInf, kInf}};
  constexpr size_t kCachedBytes = size_t{16} << 10;  // weights that stay in L1 while the rows pass by

  const auto& [rows, count, matrix, out, spare, upcoming, from_memory] = job;

  // A low tile is filled up with its last row, whose result is then stored several times over. So the scales
  // after it must be copies of its own, as XNNPACK's operators make them.
  const size_t last_tile = (count - 1) / kMr * kMr;
  std::array<RowScale, kMr + XNN_EXTRA_QUANTIZATION_PARAMS> last_scales;
  for (size_t i = 0; i < last_scales.size(); ++i)
    last_scales[i] = rows.scales[std::min(last_tile + i, count - 1)];

  const size_t panel_bytes = kPacking.panel_bytes(matrix.inputs);
  const size_t step = std::max<size_t>(kCachedBytes / panel_bytes, 1) * kPacking.nr;
  for (size_t column = 0; column < matrix.outputs; column += step) {
    for (size_t row = 0; row < count; row += kMr) {
      const RowScale* scales = row == last_tile ? last_scales.data() : rows.scales + row;
      kMicrokernel(std::min(kMr, count - row), std::min(step, matrix.outputs - column), matrix.inputs,
                   reinterpret_cast<const int8_t*>(rows.bytes[row]), rows.bytes.stride,
                   matrix.panels + column / kPacking.nr * panel_bytes, out[row] + column,
                   out.stride * sizeof(float), kPacking.nr * sizeof(float), &kNoClamp,
                   reinterpret_cast<const xnn_qd8_quantization_params*>(scales));
    }
  }
}

// A kernel that is not built leaves its layout behind, and no reference for the linker to resolve.
template <bool kBuilt, auto kMicrokernel, size_t kMr, Packing kPacking>
constexpr GemmKernel kernel() {
  GemmKernel kernel = {.packing = kPacking};
  if constexpr (kBuilt) kernel.multiply = run_microkernel<kMicrokernel, kMr, kPacking>;
  if constexpr (kBuilt && kPacking != kFilePacking)
    kernel.repack = Repacker<kPacking.nr, kPacking.kr, kPacking.sr>::repack;
  return kernel;
}

}  // namespace

namespace xnnpack {
constexpr GemmKernel kScalar = kernel<true, ENC8_MICROKERNEL(4x4__scalar), 4, Packing{4, 1}>();
constexpr GemmKernel kSse2 = kernel<kX86, ENC8_MICROKERNEL(4x4c8__sse2_ld64), 4, Packing{4, 8}>();
constexpr GemmKernel kSse41 = kernel<kX86, ENC8_MICROKERNEL(4x4c8__sse41_ld64), 4, Packing{4, 8}>();
constexpr GemmKernel kNeonDotOutOfOrder =
    kernel<kArm64, ENC8_MICROKERNEL(4x16c4__asm_aarch64_neondot_ld128), 4, Packing{16, 4}>();
constexpr GemmKernel kNeonDotCortexA55 =
    kernel<kArm64, ENC8_MICROKERNEL(4x16c4__asm_aarch64_neondot_cortex_a55), 4, Packing{16, 4}>();

#if defined(__aarch64__) && !defined(ENC8_PLAIN)
constexpr GemmKernel kNeonDot = {.multiply = [](const GemmJob& job) {
  (on_cortex_a55() ? kNeonDotCortexA55 : kNeonDotOutOfOrder).multiply(job);
}};
#else
constexpr GemmKernel kNeonDot = kernel<kArm, ENC8_MICROKERNEL(4x8c4__neondot), 4, Packing{8, 4}>();
#endif

GemmKernel replaced_on(Isa isa) {
  switch (isa) {
    case Isa::kAvx2: return kernel<kX86, ENC8_MICROKERNEL(4x8c8__avx2), 4, Packing{8, 8}>();
    case Isa::kAvxVnni: return kernel<kX86, ENC8_MICROKERNEL(5x8c8__avxvnni_prfm), 5, Packing{8, 8}>();
    case Isa::kAvx512: return kernel<kX86, ENC8_MICROKERNEL(8x16c8__avx512skx_prfm), 8, Packing{16, 8}>();
    case Isa::kNeon: return kernel<kArm, ENC8_MICROKERNEL(2x8c2s4__neon_mlal), 2, Packing{8, 2, 4}>();
    case Isa::kNeonI8mm: return kernel<kArm64, ENC8_MICROKERNEL(4x16c8__neoni8mm), 4, Packing{16, 8}>();
    case Isa::kAvx512Vnni:
      return kernel<kX86, ENC8_MICROKERNEL(10x16c8__avx512vnni_prfm), 10, Packing{16, 8}>();
    default: return {};
  }
}

}  // namespace xnnpack

}  // namespace enc8::detail
