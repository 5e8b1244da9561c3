#pragma once

#include <cstddef>
#include <span>

#include "import/float_model.h"
#include "model_generated.h"

namespace enc8::tools {

// The bytes of a model file.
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

// Reads and quantizes two matrices at a time at most. The result has been through Model::open.
ModelFile convert(const FloatModel& source);

}  // namespace enc8::tools
