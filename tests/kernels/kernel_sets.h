#pragma once

#include <vector>

#include "kernels/architecture.h"
#include "kernels/kernel_set.h"
#include "kernels/targets.h"
#include "support/memory.h"

namespace enc8::testing {

// Those of each ISA that this CPU has, and the plain C++ ones, which are built for these tests on any CPU.
inline std::vector<const detail::KernelSet*> testable_kernel_sets() {
  using namespace detail;
  std::vector<const KernelSet*> sets;
  for (const Isa isa : supported_isas()) sets.push_back(&kernels_for(isa));
  if constexpr (!kPlain) {
    static const KernelSet kPlainSet = {
        Isa::kScalar,  "plain C++",    0, &plain::kGemm, {plain::multiply_sparse}, &plain::kAttention,
        &plain::kRows, &plain::kVerify};
    sets.push_back(&kPlainSet);
  }
  return sets;
}

}  // namespace enc8::testing

// Runs the rest of a test once with each of them, as `set`.
#define ON_EVERY_KERNEL_SET                                                                          \
  const enc8::detail::KernelSet& set = *GENERATE(from_range(enc8::testing::testable_kernel_sets())); \
  INFO("on " << set.name)
