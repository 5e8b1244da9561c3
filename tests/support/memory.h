#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <catch_amalgamated.hpp>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

#include "kernels/kernel_set.h"

namespace enc8::testing {

// An array that ends at an unmapped page, so that even a masked or unsanitized over-read faults. It starts
// out as all ones, which is NaN for floats.
template <class T>
class Guarded {
 public:
  explicit Guarded(size_t count, size_t alignment = alignof(T)) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t bytes = (count * sizeof(T) + alignment - 1) / alignment * alignment;
    const size_t usable = (bytes / page + 1) * page;
    mapped_ = usable + page;
    base_ = static_cast<std::byte*>(
        mmap(nullptr, mapped_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (base_ == MAP_FAILED || mprotect(base_ + usable, page, PROT_NONE) != 0)
      throw std::runtime_error("mmap failed");
    std::memset(base_, 0xff, usable);
    values_ = {reinterpret_cast<T*>(base_ + usable - bytes), count};
  }
  explicit Guarded(std::span<const T> values, size_t alignment = alignof(T))
      : Guarded(values.size(), alignment) {
    std::ranges::copy(values, values_.begin());
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() { munmap(base_, mapped_); }

  std::span<T> span() const { return values_; }
  T* data() const { return values_.data(); }
  T& operator[](size_t index) const { return values_[index]; }

 private:
  std::byte* base_;
  size_t mapped_;
  std::span<T> values_;
};

inline bool same_bits(std::span<const float> a, std::span<const float> b) {
  return std::ranges::equal(std::as_bytes(a), std::as_bytes(b));
}

inline const detail::KernelSet& kernels_for(Isa isa) { return **detail::select_kernels(isa); }

inline std::vector<Isa> supported_isas() {
  std::vector<Isa> isas;
  std::ranges::copy_if(kAllIsas, std::back_inserter(isas), isa_supported);
  return isas;
}

}  // namespace enc8::testing

// Runs the rest of a test once on each ISA that this CPU has, as `isa`.
#define ON_EVERY_ISA                                                           \
  const enc8::Isa isa = GENERATE(from_range(enc8::testing::supported_isas())); \
  INFO("on " << enc8::isa_name(isa))
