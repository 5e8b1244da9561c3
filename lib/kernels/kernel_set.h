#pragma once

#include <span>

#include "enc8/isa.h"
#include "enc8/status.h"
#include "kernels/attention.h"
#include "kernels/gemm.h"
#include "kernels/rows.h"
#include "kernels/sparse.h"
#include "kernels/verify.h"
#include "platform/cpu.h"

namespace enc8::detail {

// All the arithmetic of one ISA. Its functions may be called only if isa_supported().
struct KernelSet {
  Isa isa;
  const char* name;
  CpuFeatures needs;
  const GemmKernel* gemm;
  SparseKernel sparse;
  const AttentionKernel* attention;
  const RowKernels* rows;
  const VerifyKernels* verify;
  seven_bits::Kernels seven_bits = {};
};

// Every ISA of every architecture, in rising order of preference. Kernels that this build lacks cannot run,
// but each layout of weights, and each need for spare memory, is described by some row, so that sizes can be
// found for any machine.
std::span<const KernelSet> all_kernel_sets();

// The kernels of an ISA that this CPU runs, or the best of them.
Result<const KernelSet*> select_kernels(Isa isa);
const KernelSet& best_kernels();

}  // namespace enc8::detail
