#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace enc8 {

struct Shape {
  static constexpr size_t kMaxRank = 4;

  Shape() = default;
  Shape(std::initializer_list<size_t> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}
  explicit Shape(std::span<const size_t> sizes) : rank(sizes.size()) {
    for (size_t axis = 0; axis < rank && axis < kMaxRank; ++axis) dims[axis] = sizes[axis];
  }

  size_t operator[](size_t axis) const { return dims[axis]; }
  bool operator==(const Shape&) const = default;

  // The number of values, or SIZE_MAX if there are too many to count.
  size_t count() const;

  size_t rank = 0;  // every call refuses more than kMaxRank
  std::array<size_t, kMaxRank> dims{};
};

// A view of the caller's values, contiguous and row-major. A default Tensor is an input left out.
template <class T>
struct Tensor {
  bool given() const { return shape.rank != 0 || !values.empty(); }

  std::span<const T> values = {};
  Shape shape = {};
};

// PyTorch's convention. A flag of 1 hides a key. A float is added to the score; -1e4 or less hides the key.
struct HideMask {
  HideMask() = default;
  HideMask(std::span<const uint8_t> hidden, Shape shape) : flags{hidden, shape} {}
  HideMask(std::span<const bool> hidden, Shape shape)
      : flags{{reinterpret_cast<const uint8_t*>(hidden.data()), hidden.size()}, shape} {}
  HideMask(std::span<const float> added, Shape shape) : addends{added, shape} {}

  bool given() const { return flags.given() || addends.given(); }
  const Shape& shape() const { return flags.given() ? flags.shape : addends.shape; }

  Tensor<uint8_t> flags;
  Tensor<float> addends;
};

// Hugging Face's convention: 1 keeps a key, 0 hides it.
struct KeepMask {
  KeepMask() = default;
  KeepMask(std::span<const uint8_t> kept, Shape shape) : flags{kept, shape} {}

  Tensor<uint8_t> flags;
};

// The order of the axes of features: (tokens, batch, width) or (batch, tokens, width). The default is the
// model's own Config::layout, and sequence first where it has none.
enum class Layout { kDefault, kSequenceFirst, kBatchFirst };

}  // namespace enc8
