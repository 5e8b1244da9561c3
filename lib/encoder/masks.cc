#include "encoder/masks.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "base/fail.h"
#include "encoder/arguments.h"

namespace enc8::detail {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();

// Beyond the cap, a score's own digits are long lost; it keeps the sum finite.
float to_base_2(float addend) {
  constexpr float kHiding = -1e4f, kCap = 1e30f;
  return addend <= kHiding ? -kInf : std::min(addend, kCap) * std::numbers::log2e_v<float>;
}

// Flags the whole mask before looking for the place, so that the usual pass is vectorized.
template <class T, class IsBad>
Status check_values(const char* name, const Tensor<T>& tensor, const char* fault, IsBad is_bad) {
  if (!tensor.given()) return {};
  ENC8_TRY(check_count(name, tensor));
  int any = 0;
  for (const T value : tensor.values) any |= is_bad(value);
  if (!any) return {};
  const size_t index =
      std::find_if(tensor.values.begin(), tensor.values.end(), is_bad) - tensor.values.begin();
  return fail(std::is_same_v<T, float> ? Code::kNotFinite : Code::kBadArgument, "{} holds {} at {}", name,
              fault, place_in(tensor.shape, index));
}

}  // namespace

// `shape` is the mask's own, spelled in four axes.
Result<MaskView> MaskView::create(const char* name, const HideMask& mask, uint8_t hiding_flag,
                                  const Shape& shape, const MaskAxes& axes, const char* expected) {
  MaskView view;
  if (!mask.given()) return view;
  if (mask.flags.given() && mask.addends.given())
    return fail(Code::kBadArgument, "{} has both flags and floats", name);

  const Shape full = {axes.batch, axes.heads, axes.tokens, axes.tokens};
  bool fits = shape.rank == full.rank;
  for (size_t axis = full.rank, stride = 1; fits && axis-- > 0; stride *= shape[axis]) {
    fits = shape[axis] == full[axis] || shape[axis] == 1;
    view.strides_[axis] = shape[axis] == 1 ? 0 : stride;
  }
  if (!fits) {
    return fail(Code::kBadShape, "{} has shape {}; expected {}, where B = {}, H = {} and T = {}", name,
                mask.shape(), expected, axes.batch, axes.heads, axes.tokens);
  }
  ENC8_TRY(check_values(name, mask.flags, "a flag other than 0 or 1", [](uint8_t flag) { return flag > 1; }));
  ENC8_TRY(check_values(name, mask.addends, "NaN or +inf", [](float addend) { return !(addend < kInf); }));

  view.flags_ = mask.flags.given() ? mask.flags.values.data() : nullptr;
  view.addends_ = mask.addends.given() ? mask.addends.values.data() : nullptr;
  view.hiding_flag_ = hiding_flag;
  return view;
}

Result<MaskView> MaskView::key_padding(const HideMask& mask, const MaskAxes& axes) {
  const size_t b = axes.batch, t = axes.tokens;
  return create("key_padding_mask", mask, 1, mask.shape() == Shape{b, t} ? Shape{b, 1, 1, t} : Shape{}, axes,
                "(B, T)");
}

Result<MaskView> MaskView::src(const HideMask& mask, const MaskAxes& axes) {
  const size_t b = axes.batch, h = axes.heads, t = axes.tokens;
  Shape shape = mask.shape();
  if (shape == Shape{t, t} || shape == Shape{1, t, t}) shape = {1, 1, t, t};
  if (shape == Shape{b, t, t}) shape = {b, 1, t, t};
  if (shape == Shape{b * h, t, t}) shape = {b, h, t, t};
  return create("src_mask", mask, 1, shape, axes,
                "(T, T), (B, T, T), (B*H, T, T) or (B, H, T, T) with broadcast");
}

Result<MaskView> MaskView::attention(const KeepMask& mask, const MaskAxes& axes) {
  const size_t b = axes.batch, t = axes.tokens;
  Shape shape = mask.flags.shape;
  if (shape == Shape{b, t} || shape == Shape{b, 1, t}) shape = {b, 1, 1, t};
  if (shape == Shape{b, t, t} || shape == Shape{1, t, t}) shape = {shape[0], 1, t, t};
  return create("attention_mask", {mask.flags.values, mask.flags.shape}, 0, shape, axes,
                "(B, T), (B, 1, T), (B, T, T) or (B, H, T, T) with broadcast");
}

void MaskView::add(Token query, size_t head, std::span<const Token> keys, float* scores) const {
  const size_t row = query.sample * strides_[0] + head * strides_[1] + query.index * strides_[2];
  const auto add_each = [&](auto place) {
    if (flags_) {
      const uint8_t hiding = hiding_flag_;
      const uint8_t* __restrict flags = flags_ + row;
      for (size_t i = 0; i < keys.size(); ++i) scores[i] += flags[place(i)] == hiding ? -kInf : 0;
    } else if (addends_) {
      const float* __restrict addends = addends_ + row;
      for (size_t i = 0; i < keys.size(); ++i) scores[i] += to_base_2(addends[place(i)]);
    }
  };
  // With no padding among the keys, the loops are vectorized.
  const size_t first = keys.front().index, stride = strides_[3];
  if (stride == 1 && keys.back().index - first == keys.size() - 1) {
    add_each([=](size_t i) { return first + i; });
  } else {
    add_each([=](size_t i) { return keys[i].index * stride; });
  }
}

float MaskView::addend(Token key, size_t head) const {
  float score = 0;
  if (given()) add(key, head, {&key, 1}, &score);
  return score;
}

bool MaskView::hides(Token key, size_t head) const { return addend(key, head) == -kInf; }

Result<Masks> Masks::check(const Inputs& inputs, const MaskAxes& axes) {
  const Result<MaskView> views[] = {MaskView::key_padding(inputs.key_padding_mask, axes),
                                    MaskView::src(inputs.src_mask, axes),
                                    MaskView::attention(inputs.attention_mask, axes)};
  for (const Result<MaskView>& view : views) ENC8_TRY(view.status());
  Masks masks;
  masks.key_padding_ = *views[0];
  masks.src_ = *views[1];
  masks.attention_ = *views[2];
  masks.heads_ = axes.heads;
  return masks;
}

bool Masks::is_padding(Token token) const {
  if (key_padding_.hides(token)) return true;
  if (attention_.has_queries()) return false;
  for (size_t head = 0; head < (attention_.has_heads() ? heads_ : 1); ++head) {
    if (!attention_.hides(token, head)) return false;
  }
  return true;
}

void Masks::fill(Token query, size_t head, std::span<const Token> keys, float* addends) const {
  std::fill_n(addends, keys.size(), 0.0f);
  src_.add(query, head, keys, addends);
  if (attention_varies()) attention_.add(query, head, keys, addends);
}

}  // namespace enc8::detail
