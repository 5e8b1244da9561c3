#pragma once

#include <cstddef>
#include <span>

#include "model_generated.h"

namespace enc8::tools {

// The bytes of a model file, aligned so that it can run in place.
class ModelFile {
 public:
  // A builder whose buffer starts with room for `capacity` bytes, and ends with the place of the checksum.
  static flatbuffers::FlatBufferBuilder start(size_t capacity);

  // Finishes a builder from start().
  ModelFile(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<schema::Model> root);

  std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span(buffer_.data(), buffer_.size()));
  }

 private:
  flatbuffers::DetachedBuffer buffer_;
};

}  // namespace enc8::tools
