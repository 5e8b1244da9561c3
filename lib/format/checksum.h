#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/verify.h"

namespace enc8::detail {

inline constexpr size_t kChecksumBytes = sizeof(uint64_t);

// The hash of a file, up to its last kChecksumBytes. It can be taken in steps, just ahead of the code that
// checks the values, so that each byte comes from memory only once.
class Checksum {
 public:
  explicit Checksum(std::span<const std::byte> file);

  // Hashes up to the end of `part`, which lies in the file, unless the hash is past there already.
  void advance_through(std::span<const std::byte> part);

  uint64_t finish();
  bool matches_file();

 private:
  const VerifyKernels& kernels_;
  std::span<const std::byte> file_;
  std::span<const std::byte> unhashed_;
  HashState state_;
};

}  // namespace enc8::detail
