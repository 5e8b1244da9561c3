#include "enc8/arena.h"

#include "base/fail.h"

namespace enc8 {

Result<std::span<std::byte>> Arena::take(size_t bytes, const char* purpose) {
  if (bytes > free_.size()) {
    return detail::fail(Code::kArenaTooSmall, "the arena has {} bytes left, and needs {} for {}",
                        free_.size(), bytes, purpose);
  }
  const std::span<std::byte> taken = free_.first(bytes);
  free_ = free_.subspan(bytes);
  return taken;
}

}  // namespace enc8
