#pragma once

// A C handle holds the bytes of the C++ object that it stands for, and zeros after them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "enc8/enc8.h"
#include "enc8/status.h"

namespace enc8::c {

template <class T>
concept Handle = requires(T handle) {
  handle.opaque;
};

bool is_empty(const Handle auto& handle) { return std::ranges::none_of(handle.opaque, std::identity()); }

template <class T>
T load(const Handle auto* handle) {
  std::array<std::byte, sizeof(T)> bytes;
  std::memcpy(bytes.data(), handle->opaque, bytes.size());
  return std::bit_cast<T>(bytes);
}

template <class T>
void store(const T& value, Handle auto* handle) {
  static_assert(sizeof(T) <= sizeof(handle->opaque) && std::is_trivially_copyable_v<T>);
  *handle = {};
  std::memcpy(handle->opaque, &value, sizeof(T));
}

}  // namespace enc8::c
