#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "enc8/status.h"

namespace enc8 {

// Hands out a buffer of the caller's, front to back. The buffer may have any alignment and any contents. It
// must outlive whatever is made in it; the Arena itself need not. Nothing in it needs to be destroyed.
class Arena {
 public:
  explicit Arena(std::span<std::byte> buffer) : free_(buffer) {}

  // A copy would hand out the same bytes again, so pass an arena by reference. One that is moved from is
  // empty.
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  Arena(Arena&& other) noexcept : free_(std::exchange(other.free_, {})) {}
  Arena& operator=(Arena&& other) noexcept {
    free_ = std::exchange(other.free_, {});
    return *this;
  }

  size_t remaining() const { return free_.size(); }

  // Takes exactly `bytes`, or nothing. `purpose` names them in the error.
  Result<std::span<std::byte>> take(size_t bytes, const char* purpose);

 private:
  std::span<std::byte> free_;
};

}  // namespace enc8
