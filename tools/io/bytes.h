#pragma once

// Reading binary formats from untrusted memory.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "io/error.h"

namespace enc8::tools {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::span<const std::byte>;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// A little-endian value at any alignment.
template <class T>
T load(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// An unsigned integer of up to eight bytes.
inline uint64_t load_unsigned(Bytes bytes, bool big_endian) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | std::to_integer<uint64_t>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

// Reads the low `size` bytes, one to eight, as two's complement.
inline int64_t sign_extend(uint64_t bits, size_t size) {
  const size_t unused = 64 - 8 * size;
  return static_cast<int64_t>(bits << unused) >> unused;
}

// Exact for every IEEE half.
inline float half_to_float(uint16_t half) {
  const uint32_t sign = uint32_t{half & 0x8000U} << 16;
  const uint32_t magnitude = uint32_t{half & 0x7fffU} << 13;
  // The exponents' biases differ by 112. Multiplying, rather than adding to the field, handles subnormals.
  const auto finite = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
  const uint32_t infinite = (half & 0x7c00U) == 0x7c00U ? 0x7f800000U : 0;
  return std::bit_cast<float>(sign | finite | infinite);
}

// A cursor that throws rather than leave its bytes. Sizes are 64-bit, so none wraps on a 32-bit machine.
class ByteReader {
 public:
  // `name` is the file's, already quoted.
  ByteReader(Bytes bytes, std::string name) : bytes_(bytes), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  Bytes rest() const { return bytes_.subspan(position_); }

  void seek(uint64_t position) {
    position_ = 0;
    take(position);
  }

  Bytes take(uint64_t size) {
    if (size > rest().size()) {
      throw Error(name_, " is cut short or damaged: it should have ", size, " more bytes after byte ",
                  position_, ", and has ", rest().size());
    }
    const Bytes taken = rest().first(static_cast<size_t>(size));
    position_ += taken.size();
    return taken;
  }

  template <class T>
  T read() {
    return load<T>(take(sizeof(T)).data());
  }
  uint64_t read_big_endian(size_t size) { return load_unsigned(take(size), true); }

 private:
  Bytes bytes_;
  std::string name_;
  size_t position_ = 0;
};

}  // namespace enc8::tools
