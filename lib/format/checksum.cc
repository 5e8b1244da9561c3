#include "format/checksum.h"

#include <algorithm>
#include <cstring>

#include "kernels/kernel_set.h"

namespace enc8::detail {

Checksum::Checksum(std::span<const std::byte> file)
    : kernels_(*best_kernels().verify), file_(file), unhashed_(file.first(file.size() - kChecksumBytes)) {
  kernels_.start_hash(state_);
}

void Checksum::advance_through(std::span<const std::byte> part) {
  if (part.empty() || part.data() + part.size() <= unhashed_.data()) return;
  const size_t count = std::min<size_t>(part.data() + part.size() - unhashed_.data(), unhashed_.size());
  kernels_.add_to_hash(state_, unhashed_.first(count));
  unhashed_ = unhashed_.subspan(count);
}

uint64_t Checksum::finish() {
  advance_through(unhashed_);
  return kernels_.finish_hash(state_);
}

bool Checksum::matches_file() {
  uint64_t stored = 0;
  std::memcpy(&stored, file_.last(kChecksumBytes).data(), sizeof stored);
  return stored == finish();
}

}  // namespace enc8::detail
