// Attention for every target. Each lane is one query, so maxima and sums over keys are plain vector
// operations, and keys and values are broadcast four bytes at a time.

#include "kernels/attention.h"

#include <algorithm>
#include <utility>

#include "kernels/simd/columns.h"
#include "kernels/simd/key_block.h"
#include "kernels/simd/softmax.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

// ARM's conversions are slow. So its sums start from the bits of 1.5 * 2^23, and are then floats already,
// provided that they are below 2^22 in magnitude. That holds for a block of values, and for this many steps
// of scores.
constexpr int32_t kSumOrigin = ENC8_NEON ? 0x4b400000 : 0;
constexpr size_t kSmallSteps = 64;

HWY_INLINE Floats sum_to_float(Ints sums) { return hn::ConvertTo(kF32, sums - hn::Set(kI32, kSumOrigin)); }
HWY_INLINE Floats small_sum_to_float(Ints sums) {
  return ENC8_NEON ? hn::BitCast(kF32, sums) - splat(0x1.8p23f) : sum_to_float(sums);
}

bool are_neighbours(const Token* tokens, size_t count) {
  return tokens[count - 1].index - tokens[0].index == count - 1;
}

// The products keep the multipliers busy, and the softmax mostly the other pipes. With 32 registers, and sums
// that need no widening, a block's softmax can run between the steps of the previous block's values.
constexpr bool kOverlaps = HWY_TARGET == HWY_AVX3 && !kNarrowSums;

// How many steps one Strip takes, of `steps` that are left.
constexpr size_t run_length(size_t steps) { return kNarrowSums ? std::min(steps, kRunSteps) : steps; }

// One operand of a product: a row of quads for each step, and what cancels the other's bias in each run.
struct Columns {
  template <Product kProduct>
  void prepare(size_t v, size_t steps) const {
    if constexpr (kRowBias<kProduct> != 0) {
      for (size_t step = 0; step < steps; step += run_length(steps)) {
        const Ints start = cancel_bias(quads.from(step).rows(v), run_length(steps - step));
        store_quads(start + hn::Set(kI32, kSumOrigin), starts.at(step / kRunSteps, v));
      }
    }
  }

  Columns from(size_t step) const { return {quads.from(step), starts.from(step / kRunSteps)}; }

  TileArray quads;
  TileArray starts;
};

struct Nothing {
  void operator()() const {}
};

// Multiplies kStripRows rows by every vector of columns, over one run of an even number of steps. It calls
// `meanwhile` after every two.
template <Product kProduct, size_t kVectors, class Meanwhile = Nothing>
HWY_INLINE Strip<kProduct, kVectors> multiply(Cells rows, Columns columns, size_t steps,
                                              const Meanwhile& meanwhile = {}) {
  Ints starts[kVectors];
  ENC8_UNROLL
  for (size_t v = 0; v < kVectors; ++v) {
    starts[v] = kRowBias<kProduct> ? load_quads(columns.starts.at(0, v)) : hn::Set(kI32, kSumOrigin);
  }
  Strip<kProduct, kVectors> strip(starts);
  size_t step = 0;
  do {
    Ints quads[2][kVectors];
    ENC8_UNROLL
    for (size_t n = 0; n < 2 * kVectors; ++n) {
      quads[n / kVectors][n % kVectors] = load_quads(columns.quads.at(step + n / kVectors, n % kVectors));
    }
    strip.add(rows.from(step), quads);
    meanwhile();
  } while ((step += 2) < steps);
  return strip;
}

// Up to kTileQueries queries on their way through the blocks.
class Tile {
 public:
  Tile(const AttentionJob& job, size_t first, std::byte* scratch)
      : job_(job),
        first_(first),
        count_(std::min(kTileQueries, job.queries - first)),
        vectors_(divide_up(count_, kLanes)),
        channels_(padded_head_size(job.head_size)),
        sums_{reinterpret_cast<float*>(scratch)},
        scores_(sums_.from(channels_)),
        addends_(scores_.from(kBlockKeys)),
        weights_{addends_.from(kBlockKeys), addends_.from(kBlockKeys + kBlockKeys / 4)},
        queries_{weights_.starts.from(1), weights_.starts.from(1 + channels_ / 4)},
        next_weights_(queries_.starts.from(1)) {}

  void run() {
    for (size_t v = 0; v < vectors_; ++v) start(v);
    for (size_t v = 0; v < kTileVectors; ++v) {
      references_[v] = splat(kNoScore);
      denominators_[v] = splat(0);
    }
    std::fill(sums_.at(0), sums_.at(channels_), 0.0f);
    const size_t begin = job_.visible ? job_.visible->firsts[first_] : 0;
    const size_t end = job_.visible ? job_.visible->ends[first_ + count_ - 1] : job_.keys;
    for (size_t first_key = begin - begin % kBlockKeys; first_key < end; first_key += kBlockKeys) {
      const size_t keys = std::min(kBlockKeys, end - first_key);
      if (job_.mask && !fill_addends(first_key, keys)) continue;
      add_block(first_key, round_up(keys, kKeyGroup));
    }
    add_waiting_values();
    for (size_t v = 0; v < vectors_; ++v) finish(v);
  }

 private:
  size_t queries_in(size_t v) const { return std::min(kLanes, count_ - v * kLanes); }

  // Quantizes a vector of queries. Their floats pass through sums_, which is not yet in use.
  void start(size_t v) {
    const HeadColumns head(job_.rows.from(first_ + v * kLanes), queries_in(v), job_.head_size, sums_.first);
    query_scales_[v] = head.scale_for_queries();
    const Floats factor = splat(1) / query_scales_[v];
    const TileArray quads = queries_.quads;
    for (size_t step = 0; step < head.steps(); step += 2) {
      Ints first = head.quads(step, factor), second = head.quads(step + 1, factor);
      pair_steps(first, second);
      store_quads(first, quads.at(step, v));
      store_quads(second, quads.at(step + 1, v));
    }
    queries_.prepare<Product::kScores>(v, head.steps());
  }

  HWY_NOINLINE void add_block(size_t first_key, size_t slots) {
    const KeyBlock& block = job_.block(first_key);
    const size_t vectors = kTileVectors == 1 ? 1 : vectors_;  // so that the compiler sees the bound
    if (channels_ / 4 > kSmallSteps) {  // NOLINT(bugprone-branch-clone): the branches differ on ARM
      vectors == 1 ? score<1, false>(block, slots) : score<kTileVectors, false>(block, slots);
    } else {
      vectors == 1 ? score<1, ENC8_NEON>(block, slots) : score<kTileVectors, ENC8_NEON>(block, slots);
    }
    if (job_.bias.table) {
      for (size_t v = 0; v < vectors; ++v) add_bias(v, first_key, std::min(slots, job_.keys - first_key));
    }
    if (job_.mask || some_are_out_of_range(first_key, slots)) {
      for (size_t v = 0; v < vectors; ++v) mask(v, first_key, slots);
    }
    if (first_key + kBlockKeys < job_.keys) prefetch_keys(job_.block(first_key + kBlockKeys));

    // A vector with no queries merges zeros. Braces alone would not zero NEON's vectors.
    BlockWeights weights[kTileVectors];
    ENC8_UNROLL
    for (BlockWeights& each : weights) each = {splat(0), splat(0), splat(0)};
    const bool whole = kOverlaps && slots == kBlockKeys && vectors == kTileVectors && channels_ >= 32;
    if (whole && waiting_) {
      weigh_beside_waiting_values(block, weights);
    } else {
      add_waiting_values();
      weigh(block, slots, vectors, tops_, scores_, weights_.quads, weights);
    }
    for (size_t v = 0; v < vectors; ++v) weights_.prepare<Product::kValues>(v, slots / 4);
    merge(weights);
    if (whole) {
      waiting_ = &block;
    } else {
      vectors == 1 ? add_values<1>(block, slots) : add_values<kTileVectors>(block, slots);
    }
  }

  HWY_INLINE void add_waiting_values() {
    if (kOverlaps && waiting_) add_values<kTileVectors>(*std::exchange(waiting_, nullptr), kBlockKeys);
  }

  // Gives the same bits as add_waiting_values and `weigh`. Each vector of queries is weighed during two
  // strips.
  HWY_NOINLINE HWY_FLATTEN void weigh_beside_waiting_values(const KeyBlock& block,
                                                            BlockWeights (&results)[kTileVectors]) {
    if constexpr (kOverlaps) {
      Floats shifts[kTileVectors];
      for (size_t v = 0; v < kTileVectors; ++v)
        shifts[v] =
            shift_for(WideRounding::kBits, tops_[v], scores_.rows(v), kBlockKeys, results[v].exponent);
      size_t channel = 0;
      for (size_t v = 0; v < kTileVectors; ++v) {
        const Rows<float> scores = scores_.rows(v), weights = next_weights_.rows(v);
        const Floats shift = shifts[v];
        Floats denominators[2] = {splat(0), splat(0)};
        for (size_t key = 0; key < kBlockKeys; channel += kStripRows) {
          add_strip<kTileVectors>(*waiting_, channel, 0, kBlockKeys / 4, [&]() HWY_ATTR {
            Floats p[4];
            weigh_keys(scores.from(key), block.value_factors + key, shift, p, denominators);
            store_quads(round_to_quads(kU8, p), weights[key / 4]);
            key += 4;
          });
        }
        results[v].denominator = denominators[0] + denominators[1];
        results[v].byte_scale = splat(1);
      }
      for (; channel < job_.head_size; channel += kStripRows)
        add_strip<kTileVectors>(*waiting_, channel, 0, kBlockKeys / 4);
      std::swap(weights_.quads, next_weights_);
    }
  }

  bool some_are_out_of_range(size_t first_key, size_t slots) const {
    const KeyRanges* ranges = job_.visible;
    return ranges &&
           (ranges->firsts[first_ + count_ - 1] > first_key || ranges->ends[first_] < first_key + slots);
  }

  // A long sequence's blocks lie far apart, and do not all stay in the nearest cache.
  HWY_INLINE void prefetch_keys(const KeyBlock& block) const {
    const int8_t* end = block.values(job_.head_size);
    for (const auto* line = reinterpret_cast<const int8_t*>(&block); line < end; line += 256) {
      ENC8_UNROLL
      for (size_t i = 0; i < 256; i += 64) __builtin_prefetch(line + i);
    }
  }

  // Computes t, and its maximum. With kSmall, the head has at most kSmallSteps steps.
  template <size_t kVectors, bool kSmall>
  HWY_NOINLINE void score(const KeyBlock& block, size_t slots) {
    constexpr size_t kSums = kStripRows * kVectors;
    const size_t steps = channels_ / 4;
    const Columns queries = queries_;
    const TileArray scores = scores_;
    Floats tops[kVectors];
    ENC8_UNROLL
    for (Floats& top : tops) top = splat(kNoScore);

    for (size_t step = 0; step < steps; step += run_length(steps)) {
      const size_t length = run_length(steps - step);
      for (size_t key = 0; key < slots; key += kStripRows) {
        const auto strip = multiply<Product::kScores, kVectors>(key_cells(block, key).from(step),
                                                                queries.from(step), length);
        const auto place = [&](size_t n) { return scores.at(key + n / kVectors, n % kVectors); };
        Ints sums[kSums];
        ENC8_UNROLL
        for (size_t n = 0; n < kSums; ++n) sums[n] = strip.sums(n / kVectors, n % kVectors);
        // Until the last run, the sums wait in the place of t.
        if (kNarrowSums && step > 0) {
          ENC8_UNROLL
          for (size_t n = 0; n < kSums; ++n) sums[n] += load_quads(place(n));
        }
        if (kNarrowSums && step + length < steps) {
          ENC8_UNROLL
          for (size_t n = 0; n < kSums; ++n) store_quads(sums[n], place(n));
          continue;
        }
        Floats t[kSums];
        ENC8_UNROLL
        for (size_t n = 0; n < kSums; ++n) {
          const Floats sum = kSmall ? small_sum_to_float(sums[n]) : sum_to_float(sums[n]);
          t[n] = hn::MulAdd(sum * splat_nth(block.key_scales + key, n / kVectors),
                            query_scales_[n % kVectors], splat_nth(block.offsets + key, n / kVectors));
        }
        ENC8_UNROLL
        for (size_t n = 0; n < kSums; ++n) {
          store(t[n], place(n));
          tops[n % kVectors] = hn::Max(tops[n % kVectors], t[n]);
        }
      }
    }
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) tops_[v] = tops[v];
  }

  // Returns false if the mask hides all these keys from every query. Such a block would change no bit.
  HWY_NOINLINE bool fill_addends(size_t first_key, size_t keys) {
    const Rows<float> by_query = {scores_.first, kBlockKeys};
    const size_t padded = round_up(keys, std::max(kLanes, kKeyGroup));
    Floats largest = splat(-kInf);
    for (size_t i = 0; i < count_; ++i) {
      job_.mask->fill(first_ + i, first_key, keys, by_query[i]);
      std::fill(by_query[i] + keys, by_query[i] + padded, -kInf);
      for (size_t key = 0; key < padded; key += kLanes) largest = hn::Max(largest, load(by_query[i] + key));
    }
    if (hn::AllTrue(kF32, largest == splat(-kInf))) return false;
    for (size_t v = 0; v < vectors_; ++v) {
      transpose(by_query.from(v * kLanes), queries_in(v), padded, addends_.rows(v));
    }
    return true;
  }

  // Adds the relative bias to t, and finds its maximum anew.
  HWY_NOINLINE void add_bias(size_t v, size_t first_key, size_t keys) {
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
    tops_[v] = top;
  }

  // Applies the addends and the ranges to t, and finds its maximum anew.
  HWY_NOINLINE void mask(size_t v, size_t first_key, size_t slots) {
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
    tops_[v] = top;
  }

  // Sums over blocks are kept relative to 2^reference. The reference moves only when a block exceeds it by
  // far, so old sums seldom need rescaling, and a block with no visible key changes no bit.
  HWY_INLINE void merge(const BlockWeights (&weights)[kTileVectors]) {
    ENC8_UNROLL
    for (size_t v = 0; v < kTileVectors; ++v) {
      const auto moves = weights[v].exponent > references_[v] + splat(16);
      const Floats reference = hn::IfThenElse(moves, weights[v].exponent, references_[v]);
      if (HWY_UNLIKELY(!hn::AllFalse(kF32, hn::And(moves, denominators_[v] != splat(0))))) {
        rescale(v, references_[v] - reference);
      }
      references_[v] = reference;
    }
    ENC8_UNROLL
    for (size_t v = 0; v < kTileVectors; ++v) {
      const Floats share = exp2(weights[v].exponent - references_[v]);
      denominators_[v] = hn::MulAdd(weights[v].denominator, share, denominators_[v]);
      shares_[v] = share * weights[v].byte_scale;
    }
  }

  HWY_NOINLINE void rescale(size_t v, Floats exponent) {
    const Floats fade = exp2(exponent);
    const Rows<float> sums = sums_.rows(v);
    for (size_t i = 0, end = channels_; i < end; ++i) store(load(sums[i]) * fade, sums[i]);
    denominators_[v] *= fade;
  }

  template <size_t kVectors, class Meanwhile = Nothing>
  HWY_INLINE void add_strip(const KeyBlock& block, size_t channel, size_t first_step, size_t steps,
                            const Meanwhile& meanwhile = {}) {
    const auto strip =
        multiply<Product::kValues, kVectors>(value_cells(block, job_.head_size, channel).from(first_step),
                                             weights_.from(first_step), steps, meanwhile);
    const TileArray totals = sums_.from(channel);
    Floats shares[kVectors];
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) shares[v] = shares_[v];
    ENC8_UNROLL
    for (size_t n = 0; n < kStripRows * kVectors; ++n) {
      const size_t row = n / kVectors, v = n % kVectors;
      float* total = totals.at(row, v);
      store(hn::MulAdd(small_sum_to_float(strip.sums(row, v)), shares[v], load(total)), total);
    }
  }

  template <size_t kVectors>
  HWY_NOINLINE void add_values(const KeyBlock& block, size_t slots) {
    const size_t head_size = job_.head_size, steps = slots / 4;
    for (size_t step = 0; step < steps; step += run_length(steps)) {
      for (size_t channel = 0; channel < head_size; channel += kStripRows)
        add_strip<kVectors>(block, channel, step, run_length(steps - step));
    }
  }

  // Divides by the denominators, adds the bias, and puts each result in the place of its query.
  void finish(size_t v) {
    const Rows<float> sums = sums_.rows(v), by_query = {scores_.first, kLanes};
    const Rows<float> out = job_.rows.from(first_ + v * kLanes);
    const size_t head_size = job_.head_size, queries = queries_in(v);
    const float* bias = job_.value_bias;
    const auto blind = denominators_[v] == splat(0);
    const Floats factor = splat(1) / denominators_[v];
    ENC8_UNROLL_BY_4
    for (size_t i = 0; i < head_size; ++i) {
      store(hn::IfThenZeroElse(blind, hn::MulAdd(load(sums[i]), factor, splat(bias[i]))), sums[i]);
    }
    // Whole squares go straight to their rows. Others would spill into another head, or past the last query.
    size_t i = 0;
    for (; queries == kLanes && i + kLanes <= head_size; i += kLanes) {
      transpose_inline(sums.from(i), kLanes, kLanes, out.from(0, i));
    }
    along(head_size - i, [&](size_t j, auto lanes) HWY_ATTR {
      transpose(sums.from(i + j), kLanes, queries, by_query);
      for (size_t n = 0; n < queries; ++n) lanes.store(load(by_query[n]), out[n] + i + j);
    });
  }

  Floats query_scales_[kTileVectors];
  Floats references_[kTileVectors];
  Floats denominators_[kTileVectors];
  Floats tops_[kTileVectors];    // the current block's largest t
  Floats shares_[kTileVectors];  // what its product with the values is multiplied by

  const AttentionJob& job_;
  size_t first_;
  size_t count_;
  size_t vectors_;
  size_t channels_;
  TileArray sums_;     // a row for each channel
  TileArray scores_;   // a row for each key
  TileArray addends_;  // likewise
  Columns weights_;
  Columns queries_;
  const KeyBlock* waiting_ = nullptr;  // a whole block that is weighed and merged, but for its values
  TileArray next_weights_;
};

void attend(const AttentionJob& job, std::byte* scratch) {
  for (size_t first = 0; first < job.queries; first += kTileQueries) Tile(job, first, scratch).run();
}

}  // namespace

const AttentionKernel kAttention = {store_keys, seal, attend};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
