#pragma once

// Puts tensors into a model file, each aligned to a cache line.
//
// A FlatBuffer is built from its end. The file should hold tensors in the order in which the runtime takes
// them, so callers write them in the reverse of that order, each in a statement of its own.

#include <cstddef>
#include <span>
#include <utility>

#include "convert/model_file.h"
#include "convert/options.h"
#include "convert/quantized_layer.h"
#include "import/float_model.h"

namespace enc8::tools {

using flatbuffers::Offset;

class Writer {
 public:
  template <class T>
  using VectorOffset = Offset<flatbuffers::Vector<T>>;

  explicit Writer(size_t capacity) : builder_(ModelFile::start(capacity)) {}

  flatbuffers::FlatBufferBuilder& builder() { return builder_; }

  // A vector, and its place, which must be filled before anything else is written.
  template <class T>
  std::pair<VectorOffset<T>, std::span<T>> reserve(size_t count) {
    T* values = nullptr;
    builder_.PreAlign(count * sizeof(T), Model::kInPlaceAlignment);
    const VectorOffset<T> offset = builder_.CreateUninitializedVector(count, &values);
    return {offset, {values, count}};
  }

  VectorOffset<float> floats(std::span<const float> values);
  VectorOffset<float> floats(const Weights& weights) { return floats(weights.read().values); }
  Offset<schema::Norm> norm(const Affine& source);
  Offset<schema::Dense> dense(const Affine& source);

  Offset<schema::Linear> linear(const QuantizedLinear& source) { return linear(source, corrections(source)); }

  // The same in two steps. An 8-bit matrix has no corrections. `with_sparse` adds the second layout, which
  // lets a run skip an input's zeros.
  VectorOffset<uint8_t> corrections(const QuantizedLinear& source);
  Offset<schema::Linear> linear(const QuantizedLinear& source, VectorOffset<uint8_t> its_corrections,
                                bool with_sparse = false);

 private:
  Offset<schema::SparseWeights> sparse(const QuantizedLinear& source);

  flatbuffers::FlatBufferBuilder builder_;
};

// A layer with cross-attention takes no samples.
Offset<schema::Layer> write_layer(Writer& writer, const FloatLayer& layer, const LayerForm& form,
                                  const ConvertOptions& options, const LayerSamples& samples = {});
Writer::VectorOffset<float> write_relative_bias(Writer& writer, const Matrix& bias);
Offset<schema::Detector> write_detector(Writer& writer, const FloatModel& model,
                                        const ConvertOptions& options);

// Each gives the two fields of its union in schema::Model.
std::pair<schema::Input, Offset<void>> write_stem(Writer& writer, const FloatModel& model);
std::pair<schema::Head, Offset<void>> write_head(Writer& writer, const FloatModel& model);

}  // namespace enc8::tools
