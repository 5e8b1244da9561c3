#pragma once

#include <cstddef>
#include <string_view>

namespace enc8::tools {

// A tensor's type, under the names that each format gives it.
struct ElementType {
  // Each returns unknown() for a name that is not in the table.
  static const ElementType& from_safetensors(std::string_view dtype);
  static const ElementType& from_torch_storage(std::string_view storage_class);
  static const ElementType& from_torch_dtype(std::string_view dtype);
  // Narrow enough that any real type's tensor passes its bounds check.
  static const ElementType& unknown();

  std::string_view name;  // torch's
  std::string_view safetensors_name;
  std::string_view storage_class;
  unsigned bits;
  bool quantized = false;
  // Converts `count` values that lie `stride` elements apart. Null unless this is a type for weights.
  void (*decode)(const std::byte* values, size_t stride, size_t count, float* out) = nullptr;
};

}  // namespace enc8::tools
