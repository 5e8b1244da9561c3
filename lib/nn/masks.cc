#include "nn/masks.h"

#include <algorithm>
#include <limits>
#include <numbers>

namespace enc8::detail {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();

// The cap keeps a sum of addends finite. Long before it, an addend drowns the score's own digits.
float to_base_2(float addend) {
  constexpr float kHiding = -1e4f, kCap = 1e30f;
  return addend <= kHiding ? -kInf : std::min(addend, kCap) * std::numbers::log2e_v<float>;
}

}  // namespace

void MaskView::add(Token query, size_t head, std::span<const Token> keys, float* scores) const {
  const size_t row = query.sample * strides[0] + head * strides[1] + query.index * strides[2];
  const auto add_each = [&](auto column_of) {
    if (flags) {
      const uint8_t hiding = hiding_flag;
      const uint8_t* __restrict values = flags + row;
      for (size_t i = 0; i < keys.size(); ++i) scores[i] += values[column_of(i)] == hiding ? -kInf : 0;
    } else if (addends) {
      const float* __restrict values = addends + row;
      for (size_t i = 0; i < keys.size(); ++i) scores[i] += to_base_2(values[column_of(i)]);
    }
  };
  // With no padding among the keys, the loops are vectorized.
  const size_t first = keys.front().index, stride = strides[3];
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

void Masks::fill_pair_addends(Token query, size_t head, std::span<const Token> keys, float* addends) const {
  std::fill_n(addends, keys.size(), 0.0f);
  for (const MaskView& mask : by_pair) mask.add(query, head, keys, addends);
}

}  // namespace enc8::detail
