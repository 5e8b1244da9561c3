#pragma once

// Takes the operations of nn/ from a model file. See format/loader.h for how a walk works. Tensors are taken
// in the order of their use, which is also their order in the file: the checksum then reads each just before
// it is checked, and prefetching runs on from one matrix into the next.

#include <cstddef>

#include "format/loader.h"
#include "nn/stack.h"

namespace enc8::detail {

// Products that read the same bytes must agree on their form.
inline bool same_width(const schema::Linear& a, const schema::Linear& b) {
  return !a.corrections() == !b.corrections();
}

// Of a transform over `length` values.
size_t load_hadamard_block(Loader& load, size_t block, size_t length, const char* name);

Linear load_linear(Loader& load, const schema::Linear& from, size_t outputs, size_t inputs, const char* name);
FloatMatrix load_float_matrix(Loader& load, const schema::Dense& from, size_t outputs, size_t inputs,
                              const char* name);
Norm load_norm(Loader& load, const schema::Norm& from, size_t width, float epsilon, const char* name);

// A table of embeddings, whose number of rows is not stored.
struct Embeddings {
  Rows<const float> rows;
  size_t count = 0;
};
Embeddings load_embeddings(Loader& load, const Vector<float>* from, size_t width, const char* name);

struct LayerSettings {
  LayerSizes sizes;
  Activation activation = Activation::kRelu;
  bool pre_norm = false;
  float epsilon = 0;
  bool decoder = false;
  bool rms_norm = false;
  RelativeBias bias = {};
  bool values_share_input = false;  // as the queries do, by sizes.shared_input
};

// `from` may be null.
RelativeBias load_relative_bias(Loader& load, const Vector<float>* from, size_t heads);

// `final_norm` may be null.
Stack load_stack(Loader& load, const Vector<flatbuffers::Offset<schema::Layer>>& layers,
                 const schema::Norm* final_norm, const LayerSettings& settings);

}  // namespace enc8::detail
