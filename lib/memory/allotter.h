#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "base/sizes.h"

namespace enc8::detail {

// Lays arrays out in a buffer, each on a cache line of its own. Without a buffer it only counts, and hands
// out null. A size query and the real layout run the same code through it, so they cannot disagree.
class Allotter {
 public:
  static constexpr size_t kAlignment = 64;

  Allotter() = default;

  // `buffer` has the bytes_needed() of a counting pass over the same requests.
  explicit Allotter(std::span<std::byte> buffer)
      : base_(buffer.data() + (0 - reinterpret_cast<uintptr_t>(buffer.data())) % kAlignment) {}

  bool counting() const { return base_ == nullptr; }

  // Enough for a buffer of any alignment; SIZE_MAX after an overflow.
  size_t bytes_needed() const { return saturating_add(used_, kAlignment - 1); }

  // Uninitialized numbers, `rows` times `count` of them.
  template <class T>
  T* array(size_t count, size_t rows = 1) {
    return reinterpret_cast<T*>(take(saturating_multiply(saturating_multiply(count, rows), sizeof(T))));
  }

  // Value-initialized structures. A 32-bit build takes double, so that its sizes suffice for a 64-bit one.
  template <class T>
  T* objects(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>, "nothing in an arena is ever destroyed");
    T* first = array<T>(count, 8 / sizeof(void*));
    if (first) std::uninitialized_value_construct_n(first, count);
    return first;
  }

  template <class T>
  const T* copy(std::span<const T> values) {
    if (values.empty()) return nullptr;
    T* first = array<T>(values.size());
    if (first) std::copy(values.begin(), values.end(), first);
    return first;
  }

 private:
  std::byte* take(size_t bytes) {
    std::byte* first = counting() ? nullptr : base_ + used_;
    used_ = saturating_add(saturating_add(used_, bytes), (0 - bytes) % kAlignment);
    return first;
  }

  std::byte* base_ = nullptr;
  size_t used_ = 0;
};

}  // namespace enc8::detail
