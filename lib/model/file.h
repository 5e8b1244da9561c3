#pragma once

// The file as the rest of the library sees it, once Model::open has verified it.

#include <cstddef>
#include <cstdint>
#include <span>

#include "enc8/model.h"
#include "kernels/gemm.h"
#include "model_generated.h"

namespace enc8::detail {

inline constexpr size_t kChecksumBytes = sizeof(uint64_t);

// What a file's last kChecksumBytes hold, given all that precedes them.
uint64_t checksum(std::span<const std::byte> flatbuffer);

inline const schema::Model& root(const Model& model) { return *schema::GetModel(model.bytes().data()); }

// Empty for a field that is absent.
template <class T>
std::span<const T> view(const flatbuffers::Vector<T>* vector) {
  static_assert(FLATBUFFERS_LITTLEENDIAN);
  return vector ? std::span<const T>(vector->data(), vector->size()) : std::span<const T>();
}

inline PlainMatrix plain(const schema::Linear& linear) {
  const size_t outputs = linear.scales()->size();
  return {linear.weights()->data(), linear.scales()->data(), linear.bias()->data(), outputs,
          linear.weights()->size() / outputs};
}

}  // namespace enc8::detail
