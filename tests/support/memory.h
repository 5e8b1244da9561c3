#pragma once

#include <algorithm>
#include <catch_amalgamated.hpp>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

#include "kernels/kernel_set.h"
#include "support/pages.h"

namespace enc8::testing {

// An array that ends at an unmapped page, so that even a masked or unsanitized over-read faults. It starts
// out as all ones, which is NaN for floats.
template <class T>
class Guarded {
 public:
  explicit Guarded(size_t count, size_t alignment = alignof(T)) : pages_(count * sizeof(T) + alignment) {
    const size_t bytes = (count * sizeof(T) + alignment - 1) / alignment * alignment;
    std::memset(pages_.usable().data(), 0xff, pages_.usable().size());
    values_ = {reinterpret_cast<T*>(pages_.usable().last(bytes).data()), count};
  }
  explicit Guarded(std::span<const T> values, size_t alignment = alignof(T))
      : Guarded(values.size(), alignment) {
    std::ranges::copy(values, values_.begin());
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  std::span<T> span() const { return values_; }
  T* data() const { return values_.data(); }
  T& operator[](size_t index) const { return values_[index]; }

 private:
  GuardedPages pages_;
  std::span<T> values_;
};

inline bool same_bits(std::span<const float> a, std::span<const float> b) {
  return std::ranges::equal(std::as_bytes(a), std::as_bytes(b));
}

inline const detail::KernelSet& kernels_for(Isa isa) { return **detail::select_kernels(isa); }

inline bool on_emulated_cpu() { return std::getenv("ENC8_EXPECT_ISA") != nullptr; }

// With $ENC8_BEST_ISA_ONLY, the others are left to a run on an older CPU, or on this one without emulation.
inline std::vector<Isa> supported_isas() {
  if (std::getenv("ENC8_BEST_ISA_ONLY")) return {best_isa()};
  std::vector<Isa> isas;
  std::ranges::copy_if(kAllIsas, std::back_inserter(isas), isa_supported);
  return isas;
}

}  // namespace enc8::testing

// Runs the rest of a test once on each ISA that this CPU has, as `isa`.
#define ON_EVERY_ISA                                                           \
  const enc8::Isa isa = GENERATE(from_range(enc8::testing::supported_isas())); \
  INFO("on " << enc8::isa_name(isa))
