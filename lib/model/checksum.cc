#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/file.h"

namespace enc8::detail {

uint64_t checksum(std::span<const std::byte> flatbuffer) {
  return XXH3_64bits(flatbuffer.data(), flatbuffer.size());
}

}  // namespace enc8::detail
