#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace enc8::testing {

// Whole pages that hold at least `bytes`. To touch any of the `forbidden` bytes after them is a fault.
class GuardedPages {
 public:
  explicit GuardedPages(size_t bytes, size_t forbidden = 1);

  std::span<std::byte> usable() const { return {start_.get(), usable_}; }

 private:
  size_t usable_;
  std::shared_ptr<std::byte> start_;
};

}  // namespace enc8::testing
