#pragma once

// All that acts on a block's t between its product and its softmax: masks, windows and the relative bias.

#include <algorithm>

#include "kernels/simd/key_block.h"
#include "kernels/simd/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// For `count` of a job's queries, from `first` on. Both arrays have a row for each key of a block.
class TileMasks {
 public:
  TileMasks(const AttentionJob& job, size_t first, size_t count, TileArray scores, TileArray addends)
      : job_(job), first_(first), count_(count), scores_(scores), addends_(addends) {}

  // For a job with a mask, before the block is scored. Returns false if the mask hides all these keys from
  // every query. Such a block would change no bit.
  HWY_NOINLINE bool fill_addends(size_t first_key, size_t keys) const {
    const Rows<float> by_query = {scores_.first, kBlockKeys};
    const size_t padded = round_up(keys, std::max(kLanes, kKeyGroup));
    Floats largest = splat(-kInf);
    for (size_t i = 0; i < count_; ++i) {
      job_.mask->fill(first_ + i, first_key, keys, by_query[i]);
      std::fill(by_query[i] + keys, by_query[i] + padded, -kInf);
      for (size_t key = 0; key < padded; key += kLanes) largest = hn::Max(largest, load(by_query[i] + key));
    }
    if (hn::AllTrue(kF32, largest == splat(-kInf))) return false;
    for (size_t v = 0; v * kLanes < count_; ++v) {
      const Rows<float> by_key = addends_.rows(v);
      const auto put = [=](size_t key, Floats addends) ENC8_INLINED { store(addends, by_key[key]); };
      for_each_column(by_query.from(v * kLanes), queries_in(v), padded, put);
    }
    return true;
  }

  // `tops` are each vector's largest t, before and after.
  HWY_INLINE void apply(size_t first_key, size_t slots, size_t vectors, Floats* tops) const {
    if (job_.bias.table) {
      for (size_t v = 0; v < vectors; ++v)
        add_bias(v, first_key, std::min(slots, job_.keys - first_key), tops[v]);
    }
    if (job_.mask || some_are_out_of_range(first_key, slots)) {
      for (size_t v = 0; v < vectors; ++v) mask(v, first_key, slots, tops[v]);
    }
  }

  size_t queries_in(size_t v) const { return std::min(kLanes, count_ - v * kLanes); }

 private:
  static bool are_neighbours(const Token* tokens, size_t count) {
    return tokens[count - 1].index - tokens[0].index == count - 1;
  }

  bool some_are_out_of_range(size_t first_key, size_t slots) const {
    const KeyRanges* ranges = job_.visible;
    return ranges &&
           (ranges->firsts[first_ + count_ - 1] > first_key || ranges->ends[first_] < first_key + slots);
  }

  // Adds the relative bias to t, and finds its maximum anew.
  HWY_NOINLINE void add_bias(size_t v, size_t first_key, size_t keys, Floats& largest) const {
    static_assert(kLanes <= RelativeBias::kPlateau);
    const Rows<float> scores = scores_.rows(v);
    const Token* queries = job_.query_tokens + first_ + v * kLanes;
    const Token* key_tokens = job_.key_tokens + first_key;
    const size_t count = queries_in(v);
    const float* middle = job_.bias.table + job_.bias.reach;
    const auto reach = static_cast<int32_t>(job_.bias.reach);
    const auto distance = [=](size_t i, size_t key) {
      return static_cast<int32_t>(queries[i].index - key_tokens[key].index);
    };
    Floats top = splat(kNoScore);
    const auto add = [&](size_t key, const float* biases) HWY_ATTR {
      const Floats t = load(scores[key]) + load(biases);
      store(t, scores[key]);
      return t;
    };
    const int32_t first = distance(0, 0), last = reach + 1 - int32_t{kLanes};
    if (are_neighbours(queries, count) && are_neighbours(key_tokens, keys)) {
      Floats other = top;  // a second chain of maxima
      for (size_t key = 0; key < keys; ++key) {
        const int32_t place = std::clamp<int32_t>(first - static_cast<int32_t>(key), -reach, last);
        const Floats larger = hn::Max(other, add(key, middle + place));
        other = top;
        top = larger;
      }
      top = hn::Max(top, other);
    } else {
      float gathered[kLanes] = {};
      for (size_t key = 0; key < keys; ++key) {
        for (size_t i = 0; i < count; ++i) gathered[i] = middle[std::clamp(distance(i, key), -reach, reach)];
        top = hn::Max(top, add(key, gathered));
      }
    }
    largest = top;
  }

  // Applies the addends and the ranges to t, and finds its maximum anew.
  HWY_NOINLINE void mask(size_t v, size_t first_key, size_t slots, Floats& largest) const {
    const Rows<float> scores = scores_.rows(v), addends = addends_.rows(v);
    const bool adds = job_.mask != nullptr;
    // Counted from a query's first key, those before it wrap around and are out of range too.
    Uints index = hn::Set(kU32, static_cast<uint32_t>(first_key));
    Uints ends = hn::Set(kU32, static_cast<uint32_t>(job_.keys));
    if (const KeyRanges* ranges = job_.visible) {
      const Uints firsts = hn::LoadN(kU32, ranges->firsts + first_ + v * kLanes, queries_in(v));
      index -= firsts;
      ends = hn::LoadN(kU32, ranges->ends + first_ + v * kLanes, queries_in(v)) - firsts;
    }
    Floats top = splat(kNoScore);
    for (size_t key = 0; key < slots; ++key, index += hn::Set(kU32, 1)) {
      const Floats sum = adds ? load(scores[key]) + load(addends[key]) : load(scores[key]);
      const Floats t = hn::IfThenElse(hn::RebindMask(kF32, index < ends), sum, splat(-kInf));
      store(t, scores[key]);
      top = hn::Max(top, t);
    }
    largest = top;
  }

  const AttentionJob& job_;
  size_t first_;
  size_t count_;
  TileArray scores_;
  TileArray addends_;
};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
