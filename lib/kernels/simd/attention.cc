// Attention for every target. Each lane is one query, so maxima and sums over keys are plain vector
// operations, and keys and values are broadcast four bytes at a time.

#include "kernels/attention.h"

#include <algorithm>
#include <utility>

#include "kernels/simd/columns.h"
#include "kernels/simd/key_block.h"
#include "kernels/simd/softmax.h"
#include "kernels/simd/strips.h"
#include "kernels/simd/tile_masks.h"
#include "kernels/targets.h"
#if ENC8_AVX512_VNNI
#include "kernels/x86/overlapped_scores.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

template <size_t kVectors>
class PairedStrip;  // which only x86/paired_scores.h defines

namespace {

// The products keep the multipliers busy, and the softmax mostly the other pipes. With 32 registers, and sums
// that need no widening, a block's softmax can run between the steps of the previous block's values.
constexpr bool kOverlaps = HWY_TARGET == HWY_AVX3 && !kNarrowSums;

// Two targets have a faster way to the sums of some scores.
enum class Sums {
  kAny,
  kSmall,   // of at most kSmallSteps steps
  kPaired,  // of 7-bit queries and keys
};
constexpr Sums kFasterSums = ENC8_NEON ? Sums::kSmall : ENC8_AVX512_VNNI ? Sums::kPaired : Sums::kAny;

template <size_t kVectors, Sums kKind>
HWY_INLINE auto multiply_keys(const KeyBlock& block, size_t key, Columns queries, size_t first_step,
                              size_t steps) {
  const Cells keys = key_cells(block, key).from(first_step);
  if constexpr (kKind == Sums::kPaired) {
    return PairedStrip<kVectors>(keys, block.negated_terms + key, queries, steps);
  } else {
    return multiply_strip<Product::kScores, kVectors>(keys, queries.from(first_step), steps);
  }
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
        masks_(job, first, count_, scores_, scores_.from(kBlockKeys)),
        weights_{scores_.from(2 * kBlockKeys), scores_.from(2 * kBlockKeys + kBlockKeys / 4)},
        queries_{weights_.starts.from(1), weights_.starts.from(1 + channels_ / 4)},
        next_weights_(queries_.starts.from(1)) {}

  void run() {
    for (size_t v = 0; v < vectors_; ++v) start(v);
    for (size_t v = 0; v < vectors_; ++v) {
      ENC8_UNROLL_BY_4
      for (size_t i = 0, end = channels_; i < end; ++i) store(splat(0), sums_.at(i, v));
    }
    for (size_t v = 0; v < kTileVectors; ++v) {
      references_[v] = splat(kNoScore);
      denominators_[v] = splat(0);
    }
    const size_t begin = job_.visible ? job_.visible->firsts[first_] : 0;
    const size_t end = job_.visible ? job_.visible->ends[first_ + count_ - 1] : job_.keys;
    for (size_t first_key = begin - begin % kBlockKeys; first_key < end; first_key += kBlockKeys) {
      const size_t keys = std::min(kBlockKeys, end - first_key);
      if (job_.mask && !masks_.fill_addends(first_key, keys)) continue;
      add_block(first_key, round_up(keys, kKeyGroup));
    }
    add_waiting_values();
    for (size_t v = 0; v < vectors_; ++v) finish(v);
  }

 private:
  size_t queries_in(size_t v) const { return masks_.queries_in(v); }

#if ENC8_AVX512_VNNI
  bool overlaps_scores() const { return channels_ == 4 * OverlappedScores::kSteps && !job_.seven_bits; }
#endif

  // Quantizes a vector of queries. sums_ is not yet in use, and serves as their spare memory.
  void start(size_t v) {
    const size_t first = first_ + v * kLanes;
    const HeadRows head(job_.rows.from(first), queries_in(v), job_.head_size, sums_.first,
                        job_.too_large + first);
    query_scales_[v] = head.scale_for_scores(/*queries=*/true, job_.seven_bits);
#if ENC8_AVX512_VNNI
    if (overlaps_scores()) query_scales_[v] = OverlappedScores::query_scale(query_scales_[v]);
#endif
    const Rows<int8_t> quads = {reinterpret_cast<int8_t*>(queries_.quads.at(0, v)), 4 * kTileQueries};
    head.write_quads(splat(1) / query_scales_[v], 0, kLanes, quads);
    for (size_t step = 0; kPairedSteps && step < head.steps(); step += 2)
      pair_cells(quads[step], quads[step + 1]);
#if ENC8_AVX512_VNNI
    if (job_.seven_bits) return pair_queries(queries_, v, head.steps());
#endif
    queries_.prepare<Product::kScores>(v, head.steps());
  }

  // NOLINTBEGIN(bugprone-branch-clone): the branches differ on other targets
  HWY_NOINLINE void add_block(size_t first_key, size_t slots) {
    const KeyBlock& block = job_.block(first_key);
    const size_t vectors = kTileVectors == 1 ? 1 : vectors_;  // so that the compiler sees the bound
    score_block(block, slots, vectors);
    masks_.apply(first_key, slots, vectors, tops_);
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

  HWY_INLINE void score_block(const KeyBlock& block, size_t slots, size_t vectors) {
#if ENC8_AVX512_VNNI
    if (overlaps_scores() && vectors == kTileVectors)
      return OverlappedScores::compute(block, slots, queries_, query_scales_, scores_, tops_);
#endif
    if (ENC8_NEON ? channels_ / 4 <= kSmallSteps : ENC8_AVX512_VNNI && job_.seven_bits) {
      vectors == 1 ? score<1, kFasterSums>(block, slots) : score<kTileVectors, kFasterSums>(block, slots);
    } else {
      vectors == 1 ? score<1, Sums::kAny>(block, slots) : score<kTileVectors, Sums::kAny>(block, slots);
    }
  }
  // NOLINTEND(bugprone-branch-clone)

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

  // A long sequence's blocks lie far apart, and do not all stay in the nearest cache.
  HWY_INLINE void prefetch_keys(const KeyBlock& block) const {
    const int8_t* end = block.values(job_.head_size);
    for (const auto* line = reinterpret_cast<const int8_t*>(&block); line < end; line += 256) {
      ENC8_UNROLL
      for (size_t i = 0; i < 256; i += 64) __builtin_prefetch(line + i);
    }
  }

  // Computes t, and its maximum.
  template <size_t kVectors, Sums kKind>
  HWY_NOINLINE void score(const KeyBlock& block, size_t slots) {
    constexpr size_t kSums = kStripRows * kVectors;
    const size_t steps = channels_ / 4;
    const Columns queries = queries_;
    const TileArray scores = scores_;
    Floats tops[kVectors], query_scales[kVectors];
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) tops[v] = splat(kNoScore), query_scales[v] = query_scales_[v];

    for (size_t step = 0; step < steps; step += run_length(steps)) {
      const size_t length = run_length(steps - step);
      for (size_t key = 0; key < slots; key += kStripRows) {
        const auto strip = multiply_keys<kVectors, kKind>(block, key, queries, step, length);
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
        ENC8_UNROLL
        for (size_t row = 0; row < kStripRows; ++row) {
          const Floats key_scale = splat_nth(block.key_scales + key, row),
                       offset = splat_nth(block.offsets + key, row);
          ENC8_UNROLL
          for (size_t v = 0; v < kVectors; ++v) {
            const size_t n = row * kVectors + v;
            const Floats sum = kKind == Sums::kSmall ? small_sum_to_float(sums[n]) : sum_to_float(sums[n]);
            const Floats t = hn::MulAdd(sum, key_scale * query_scales[v], offset);
            store(t, place(n));
            tops[v] = hn::Max(tops[v], t);
          }
        }
      }
    }
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) tops_[v] = tops[v];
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
      const Floats share = exp2_of_32nds(weights[v].exponent - references_[v]);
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
    const auto strip = multiply_strip<Product::kValues, kVectors>(
        value_cells(block, job_.head_size, channel).from(first_step), weights_.from(first_step), steps,
        meanwhile);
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
    const Rows<float> out = job_.rows.from(first_ + v * kLanes), spare = {scores_.first, kLanes};
    const size_t head_size = job_.head_size, queries = queries_in(v);
    float factors[kLanes];
    spill(splat(1) / denominators_[v], factors);
    for (size_t i = 0; i < head_size; i += kLanes) {
      // Part of a vector cannot go straight to its row, where it would spill into another head.
      const Part channels = {std::min(kLanes, head_size - i)};
      const Rows<float> to = channels.lanes == kLanes ? out.from(0, i) : spare;
      const Floats bias = channels.load(job_.value_bias + i);
      for_each_column(sums_.rows(v).from(i), kLanes, kLanes, [&](size_t n, Floats sums) ENC8_INLINED {
        if (n < queries) store(hn::MulAdd(sums, splat_nth(factors, n), bias), to[n]);
      });
      for (size_t n = 0; channels.lanes < kLanes && n < queries; ++n)
        channels.store(load(spare[n]), out[n] + i);
    }
    const auto blind = denominators_[v] == splat(0);  // queries that saw no key
    if (HWY_LIKELY(hn::AllFalse(kF32, blind))) return;
    for (size_t n = 0; n < queries; ++n) {
      if (hn::ExtractLane(denominators_[v], n) == 0) std::fill_n(out[n], head_size, 0.0f);
    }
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
  TileArray sums_;    // a row for each channel
  TileArray scores_;  // a row for each key
  TileMasks masks_;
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
