#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "enc8/encoder.h"
#include "engine/flags.h"
#include "engine/samples.h"
#include "engine/sine_positions.h"
#include "io/npy.h"

namespace enc8::tools {

// Those that were given; there is always an input.
struct Arrays {
  std::optional<NpyArray> input, pos, token_types, key_padding_mask, src_mask, attention_mask;
};

// The arrays of a run, checked against a model. Whatever they leave ambiguous is refused.
class InputArrays : public Samples {
 public:
  // From the files that the flags name, or from `arrays` in their place.
  InputArrays(const ArrayFlags& flags, const Encoder& encoder);
  InputArrays(const Arrays& arrays, const ArrayFlags& flags, const Encoder& encoder);

  size_t size() const override { return input_.array->shape()[sample_axis()]; }
  size_t tokens() const override { return tokens_; }
  Inputs read(size_t first, size_t count) override;

 private:
  // An array, if it was given, and the values of the current batch.
  struct File {
    template <class T>
    Tensor<T> read(const std::optional<Slice>& slice);

    std::optional<NpyArray> array;
    std::vector<float> floats;
    std::vector<int32_t> integers;
    std::vector<uint8_t> flags;
  };

  size_t sample_axis() const { return layout_ == Layout::kSequenceFirst ? 1 : 0; }
  std::optional<Slice> slice_of(const File& file, size_t first, size_t count) const;

  const ArrayFlags& flags_;
  const Encoder& encoder_;
  File input_, pos_, token_types_, key_padding_mask_, src_mask_, attention_mask_;
  Layout layout_ = Layout::kDefault;  // which it stays, unless the input is features
  size_t tokens_ = 0;
  std::optional<SinePositions> sine_positions_;
};

}  // namespace enc8::tools
