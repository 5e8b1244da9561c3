#include "kernels/kernel_set.h"

#include "kernels/targets.h"
#include "kernels/xnnpack.h"

#if defined(__x86_64__)
#define ENC8_ON_X86(kernel) kernel
#else
#define ENC8_ON_X86(kernel) nullptr
#endif

namespace enc8::detail {
namespace {

KernelSet on_xnnpack(Isa isa, size_t sparsity) {
  return {isa,
          xnnpack_gemm(isa),
          {baseline::multiply_sparse, 16, 127, sparsity},
          &baseline::kAttention,
          &baseline::kRows};
}

}  // namespace

KernelSet kernel_set(Isa isa) {
  switch (isa) {
    case Isa::kAvx2:
      return {isa,
              {ENC8_ON_X86(avx2::multiply_dense), kAvx2Packing, false},
              {ENC8_ON_X86(avx2::multiply_sparse), 32, 128, 4},
              ENC8_ON_X86(&avx2::kAttention),
              ENC8_ON_X86(&avx2::kRows)};
    case Isa::kAvxVnni:
      return {isa,
              {ENC8_ON_X86(avx_vnni::multiply_dense), kAvx2Packing, false},
              {ENC8_ON_X86(avx_vnni::multiply_sparse), 32, 255, 6},
              ENC8_ON_X86(&avx_vnni::kAttention),
              ENC8_ON_X86(&avx2::kRows)};
    case Isa::kAvx512:
      return {isa,
              {ENC8_ON_X86(avx512::multiply_dense), kAvx512Packing, false},
              {ENC8_ON_X86(avx512::multiply_sparse), 64, 128, 4},
              ENC8_ON_X86(&avx512::kAttention),
              ENC8_ON_X86(&avx512::kRows)};
    case Isa::kAvx512Vnni:
      return {isa,
              {ENC8_ON_X86(avx512_vnni::multiply_dense), kAvx512Packing, false},
              {ENC8_ON_X86(avx512_vnni::multiply_sparse), 64, 255, 6},
              ENC8_ON_X86(&avx512_vnni::kAttention),
              ENC8_ON_X86(&avx512::kRows)};
    // The sparse product does 4 multiply-adds per NEON instruction, against 16 and 32 in these dense ones.
    case Isa::kNeonDot: return on_xnnpack(isa, 8);
    case Isa::kNeonI8mm: return on_xnnpack(isa, 12);
    default: return on_xnnpack(isa, 4);
  }
}

}  // namespace enc8::detail
