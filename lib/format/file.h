#pragma once

// The file as the rest of the library sees it, once its structure is verified.

#include <span>
#include <string_view>

#include "enc8/model.h"
#include "model_generated.h"

namespace enc8::detail {

template <class T>
using Vector = flatbuffers::Vector<T>;

inline const schema::Model& root(const Model& model) { return *schema::GetModel(model.bytes().data()); }

// Both are empty for a field that is absent.
template <class T>
std::span<const T> view(const Vector<T>* vector) {
  static_assert(FLATBUFFERS_LITTLEENDIAN);
  return vector ? std::span<const T>(vector->data(), vector->size()) : std::span<const T>();
}

inline std::string_view view(const flatbuffers::String* text) {
  return text ? std::string_view(text->c_str(), text->size()) : "";
}

}  // namespace enc8::detail
