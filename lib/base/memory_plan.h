#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "base/rows.h"
#include "base/sizes.h"

namespace enc8::detail {

// Lays arrays out in a buffer, each starting on a cache line. A plan without a buffer only counts, and hands
// out null. A size query and the real layout run the same code, so they cannot disagree.
class MemoryPlan {
 public:
  static constexpr size_t kAlignment = 64;

  // Counts for this machine.
  MemoryPlan() = default;

  // Places. `buffer` has the bytes_needed() of a counting plan that got the same requests.
  explicit MemoryPlan(std::span<std::byte> buffer)
      : base_(buffer.data() + (0 - reinterpret_cast<uintptr_t>(buffer.data())) % kAlignment) {}

  // Counts enough for any machine. A structure is largest with 64-bit pointers, and then at most twice its
  // 32-bit size.
  static MemoryPlan for_any_word_size() {
    MemoryPlan plan;
    plan.object_factor_ = 8 / sizeof(void*);
    return plan;
  }

  // An empty plan that counts as this one does.
  MemoryPlan counter() const {
    MemoryPlan plan;
    plan.object_factor_ = object_factor_;
    return plan;
  }

  // Enough for a buffer of any alignment; SIZE_MAX after an overflow.
  size_t bytes_needed() const { return saturating_add(used_, kAlignment - 1); }

  // Uninitialized numbers, `rows` times `count` of them.
  template <class T>
  T* array(size_t count, size_t rows = 1) {
    return reinterpret_cast<T*>(take(count, rows, sizeof(T)));
  }

  template <class T>
  Rows<T> padded_rows(size_t rows, size_t length) {
    return {array<T>(row_stride<T>(length), rows), row_stride<T>(length)};
  }

  template <class T>
  T* padded_row(size_t length) {
    return padded_rows<T>(1, length).first;
  }

  template <class T>
  const T* copy(std::span<const T> values) {
    T* first = array<T>(values.size());
    if (first) std::copy(values.begin(), values.end(), first);
    return first;
  }

  // `count` structures, of which make(i) returns each. It is called while counting too, since it may plan
  // memory of its own.
  template <class Make, class T = std::invoke_result_t<Make, size_t>>
  std::span<T> objects(size_t count, const Make& make) {
    static_assert(std::is_trivially_destructible_v<T>, "nothing in an arena is ever destroyed");
    T* first = array<T>(count, object_factor_);
    for (size_t i = 0; i < count; ++i) {
      if (first) {
        ::new (first + i) T(make(i));
      } else {
        static_cast<void>(make(i));
      }
    }
    return {first, first ? count : 0};
  }

  template <class T>
  T* object(const T& value) {
    return objects(1, [&](size_t) { return value; }).data();
  }

  // Gives the same bytes to phases that are never at work together. Each is called with no arguments, and
  // makes its requests to this plan.
  template <class... Phases>
  void overlay(const Phases&... phases) {
    const size_t start = used_;
    size_t end = start;
    ((used_ = start, phases(), end = std::max(end, used_)), ...);
    used_ = end;
  }

 private:
  // Out of line, because its checks would otherwise be repeated for each of a hundred arrays.
  [[gnu::noinline]] std::byte* take(size_t count, size_t rows, size_t size) {
    const size_t bytes = saturating_multiply(saturating_multiply(count, rows), size);
    std::byte* first = base_ ? base_ + used_ : nullptr;
    used_ = saturating_add(saturating_add(used_, bytes), (0 - bytes) % kAlignment);
    return first;
  }

  std::byte* base_ = nullptr;
  size_t used_ = 0;
  size_t object_factor_ = 1;
};

}  // namespace enc8::detail
