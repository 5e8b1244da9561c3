#pragma once

#include "enc8/isa.h"
#include "kernels/attention.h"
#include "kernels/gemm.h"
#include "kernels/rows.h"
#include "kernels/sparse.h"

namespace enc8::detail {

// All the arithmetic of one ISA. The layouts are described for every ISA in every build, so that sizes can be
// worked out for another machine; functions may be called only if isa_supported().
struct KernelSet {
  Isa isa = Isa::kScalar;
  GemmKernel gemm;
  SparseKernel sparse;
  const AttentionKernel* attention = nullptr;
  const RowKernels* rows = nullptr;
};

// `isa` is one of kAllIsas.
KernelSet kernel_set(Isa isa);

}  // namespace enc8::detail
