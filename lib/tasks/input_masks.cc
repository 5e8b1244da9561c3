#include "tasks/input_masks.h"

#include <algorithm>
#include <limits>

#include "base/tensors.h"

namespace enc8::detail {
namespace {

// The usual pass over a mask has no branch, and is kept apart from its cold callers, so that it is
// vectorized.
template <class T, class IsBad>
[[gnu::hot, gnu::noinline]] bool any_of(std::span<const T> values, IsBad is_bad) {
  int any = 0;
  for (const T value : values) any |= is_bad(value);
  return any != 0;
}

template <class T, class IsBad>
Status check_values(const char* name, const Tensor<T>& tensor, const char* fault, IsBad is_bad) {
  if (!tensor.given()) return {};
  ENC8_TRY(check_count(name, tensor));
  if (!any_of(tensor.values, is_bad)) return {};
  const size_t index = std::ranges::find_if(tensor.values, is_bad) - tensor.values.begin();
  return fail(std::is_same_v<T, float> ? Code::kNotFinite : Code::kBadArgument, "{} holds {} at {}", name,
              fault, unravel_index(tensor.shape, index));
}

// `shape` is the mask's own, spelled in the four axes of `full`, which is (B, H, T, T).
[[gnu::cold]] Result<MaskView> view_of(const char* name, const HideMask& mask, uint8_t hiding_flag,
                                       const Shape& shape, const Shape& full, const char* expected) {
  MaskView view = {.hiding_flag = hiding_flag};
  if (!mask.given()) return view;
  if (mask.flags.given() && mask.addends.given())
    return fail(Code::kBadArgument, "{} has both flags and floats", name);

  bool fits = shape.rank == full.rank;
  for (size_t axis = full.rank, stride = 1; fits && axis-- > 0; stride *= shape[axis]) {
    fits = shape[axis] == full[axis] || shape[axis] == 1;
    view.strides[axis] = shape[axis] == 1 ? 0 : stride;
  }
  if (!fits) {
    return fail(Code::kBadShape, "{} has shape {}; expected {}, where B = {}, H = {} and T = {}", name,
                mask.shape(), expected, full[0], full[1], full[2]);
  }
  ENC8_TRY(check_values(name, mask.flags, "a flag other than 0 or 1", [](uint8_t flag) { return flag > 1; }));
  ENC8_TRY(check_values(name, mask.addends, "NaN or +inf",
                        [](float addend) { return !(addend < std::numeric_limits<float>::infinity()); }));

  view.flags = mask.flags.given() ? mask.flags.values.data() : nullptr;
  view.addends = mask.addends.given() ? mask.addends.values.data() : nullptr;
  return view;
}

[[gnu::cold]] Result<MaskView> key_padding_view(const HideMask& mask, size_t b, size_t h, size_t t) {
  const Shape shape = mask.shape() == Shape{b, t} ? Shape{b, 1, 1, t} : Shape{};
  return view_of("key_padding_mask", mask, 1, shape, {b, h, t, t}, "(B, T)");
}

[[gnu::cold]] Result<MaskView> src_view(const HideMask& mask, size_t b, size_t h, size_t t) {
  Shape shape = mask.shape();
  if (shape == Shape{t, t} || shape == Shape{1, t, t}) shape = {1, 1, t, t};
  if (shape == Shape{b, t, t}) shape = {b, 1, t, t};
  if (shape == Shape{b * h, t, t}) shape = {b, h, t, t};
  return view_of("src_mask", mask, 1, shape, {b, h, t, t},
                 "(T, T), (B, T, T), (B*H, T, T) or (B, H, T, T) with broadcast");
}

[[gnu::cold]] Result<MaskView> attention_view(const KeepMask& mask, size_t b, size_t h, size_t t) {
  Shape shape = mask.flags.shape;
  if (shape == Shape{b, t} || shape == Shape{b, 1, t}) shape = {b, 1, 1, t};
  if (shape == Shape{b, t, t} || shape == Shape{1, t, t}) shape = {shape[0], 1, t, t};
  return view_of("attention_mask", {mask.flags.values, mask.flags.shape}, 0, shape, {b, h, t, t},
                 "(B, T), (B, 1, T), (B, T, T) or (B, H, T, T) with broadcast");
}

}  // namespace

[[gnu::cold]] Result<InputMasks> InputMasks::check(const Inputs& inputs, const Extent& extent, size_t heads) {
  const Result<MaskView> views[] = {
      key_padding_view(inputs.key_padding_mask, extent.batch, heads, extent.tokens),
      src_view(inputs.src_mask, extent.batch, heads, extent.tokens),
      attention_view(inputs.attention_mask, extent.batch, heads, extent.tokens)};
  for (const Result<MaskView>& view : views) ENC8_TRY(view.status());
  InputMasks masks;
  masks.key_padding_ = *views[0];
  masks.src_ = *views[1];
  masks.attention_ = *views[2];
  masks.heads_ = heads;
  masks.causal_ = inputs.causal;
  return masks;
}

bool InputMasks::is_padding(Token token) const {
  if (key_padding_.hides(token)) return true;
  if (attention_.has_queries()) return false;
  for (size_t head = 0; head < (attention_.has_heads() ? heads_ : 1); ++head) {
    if (!attention_.hides(token, head)) return false;
  }
  return true;
}

Masks InputMasks::for_attention() const {
  const bool only_padding = !attention_.has_queries() && !attention_.has_heads();
  return {key_padding_, {src_, only_padding ? MaskView{} : attention_}, causal_};
}

}  // namespace enc8::detail
