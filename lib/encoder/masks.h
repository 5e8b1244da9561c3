#pragma once

// The caller's three masks, checked and brought to one form.

#include <cstddef>
#include <cstdint>
#include <span>

#include "enc8/encoder.h"
#include "encoder/workspace.h"

namespace enc8::detail {

struct MaskAxes {
  size_t batch = 0;
  size_t heads = 0;
  size_t tokens = 0;
};

// A mask as (sample, head, query, key), with a stride of 0 along the axes that it lacks.
class MaskView {
 public:
  static Result<MaskView> key_padding(const HideMask& mask, const MaskAxes& axes);
  static Result<MaskView> src(const HideMask& mask, const MaskAxes& axes);
  static Result<MaskView> attention(const KeepMask& mask, const MaskAxes& axes);

  MaskView() = default;

  bool given() const { return flags_ || addends_; }
  bool has_heads() const { return strides_[1] != 0; }
  bool has_queries() const { return strides_[2] != 0; }

  // Adds to each of `keys`' base-2 scores what the mask does: -inf if it hides the key.
  void add(Token query, size_t head, std::span<const Token> keys, float* scores) const;

  // The same for one key, of a mask with no query axis.
  float addend(Token key, size_t head = 0) const;
  bool hides(Token key, size_t head = 0) const;

 private:
  static Result<MaskView> create(const char* name, const HideMask& mask, uint8_t hiding_flag,
                                 const Shape& shape, const MaskAxes& axes, const char* expected);

  const uint8_t* flags_ = nullptr;
  const float* addends_ = nullptr;
  uint8_t hiding_flag_ = 1;
  std::array<size_t, 4> strides_{};
};

class Masks {
 public:
  static Result<Masks> check(const Inputs& inputs, const MaskAxes& axes);

  bool is_padding(Token token) const;

  // What is added to all the base-2 scores of a key that is not padding.
  float key_addend(Token key) const { return key_padding_.addend(key); }

  // Whether anything is left for `fill` to do, once padding and key_addend are accounted for.
  bool vary() const { return src_.given() || attention_varies(); }
  void fill(Token query, size_t head, std::span<const Token> keys, float* addends) const;

 private:
  bool attention_varies() const { return attention_.has_queries() || attention_.has_heads(); }

  MaskView key_padding_, src_, attention_;
  size_t heads_ = 0;
};

}  // namespace enc8::detail
