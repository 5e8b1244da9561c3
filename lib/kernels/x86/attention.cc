// Attention for AVX2 and later. Each lane is one query, so maxima and sums over keys are plain vector
// operations, and keys and values are broadcast four bytes at a time.

#include "kernels/attention.h"

#include <algorithm>

#include "kernels/simd/softmax.h"
#include "kernels/targets.h"
#include "kernels/x86/dot.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

// Without VNNI, these keep two products within int16: 255 * 64 * 2 and 128 * 127 * 2.
constexpr int kQueryTop = kVnni ? 127 : 64;
constexpr int kWeightTop = kVnni ? 255 : 128;

constexpr size_t kMaxVectors = 2;           // of queries in a tile
constexpr size_t kStrip = kAvx512 ? 8 : 4;  // keys, or channels of values, whose sums are held in registers
static_assert(kMaxVectors * kLanes <= kMaxTileQueries);

// Keys become unsigned. Values are interleaved, so that a channel of four consecutive keys is one quad.
void seal(const GemmKernel&, size_t keys, size_t head_size, KeyBlock& block, std::byte* scratch) {
  seal_scales(keys, block);
  const size_t stride = KeyBlock::row_bytes(head_size);
  for (size_t i = 0; i < keys * stride; i += kVectorBytes) {
    store_quads(load_quads(block.keys() + i) ^ hn::BitCast(kI32, hn::Set(kU8, 0x80)), block.keys() + i);
  }

  constexpr hn::Full128<int8_t> kSixteen;
  const Rows<int8_t> plain = {reinterpret_cast<int8_t*>(scratch), stride};
  int8_t* values = block.values(head_size);
  std::memcpy(plain.first, values, round_up(keys, 4) * stride);
  for (size_t key = 0; key < keys; key += 4) {
    for (size_t i = 0; i < stride; i += 16, values += 64) {
      hn::StoreInterleaved4(hn::Load(kSixteen, plain[key] + i), hn::Load(kSixteen, plain[key + 1] + i),
                            hn::Load(kSixteen, plain[key + 2] + i), hn::Load(kSixteen, plain[key + 3] + i),
                            kSixteen, values);
    }
  }
}

// Transposes kLanes x kLanes floats. Rows from `rows` on repeat the last one.
HWY_NOINLINE void transpose(Rows<const float> from, size_t rows, Rows<float> to) {
  Floats v[kLanes];
  ENC8_UNROLL
  for (size_t i = 0; i < kLanes; ++i) v[i] = load(from[std::min(i, rows - 1)]);
  ENC8_UNROLL
  for (size_t round = 0; round < hwy::CeilLog2(kLanes); ++round) {
    Floats next[kLanes];
    ENC8_UNROLL
    for (size_t i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = hn::InterleaveWholeLower(kF32, v[i], v[i + kLanes / 2]);
      next[2 * i + 1] = hn::InterleaveWholeUpper(kF32, v[i], v[i + kLanes / 2]);
    }
    ENC8_UNROLL
    for (size_t i = 0; i < kLanes; ++i) v[i] = next[i];
  }
  ENC8_UNROLL
  for (size_t i = 0; i < kLanes; ++i) store(v[i], to[i]);
}

// Rounds four vectors to bytes, and gathers each lane's four into a quad.
template <class ByteTag>
HWY_INLINE Ints round_to_quads(ByteTag tag, const Floats (&v)[4]) {
  const auto bytes =
      hn::ReorderDemote2To(tag, hn::ReorderDemote2To(kI16, round_to_int(v[0]), round_to_int(v[1])),
                           hn::ReorderDemote2To(kI16, round_to_int(v[2]), round_to_int(v[3])));
  const auto order = hn::Dup128VecFromValues(tag, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return hn::BitCast(kI32, hn::TableLookupBytes(bytes, order));
}

// Up to kVectors * kLanes queries on their way through the blocks. Its arrays have a column per query.
template <size_t kVectors>
class Tile {
  static constexpr size_t kColumns = kVectors * kLanes;

 public:
  Tile(const AttentionJob& job, size_t first, std::byte* scratch)
      : job_(job),
        first_(first),
        count_(std::min(kColumns, job.queries - first)),
        channels_(KeyBlock::row_bytes(job.head_size)),
        sums_(reinterpret_cast<float*>(scratch)),
        queries_(sums_ + channels_ * kColumns),
        scores_(queries_ + channels_ / 4 * kColumns),
        weights_(scores_ + kBlockKeys * kColumns),
        spare_(weights_ + kBlockKeys / 4 * kColumns) {}

  void run() {
    for (size_t v = 0; v < kVectors; ++v) start(v);
    std::fill_n(sums_, channels_ * kColumns, 0.0f);
    const size_t end = job_.visible ? job_.visible[first_ + count_ - 1] : job_.keys;
    for (size_t first_key = 0; first_key < end; first_key += kBlockKeys) {
      const KeyBlock& block = job_.block(first_key);
      const size_t keys = std::min(kBlockKeys, end - first_key);
      score(block, keys);
      if (job_.mask || (job_.visible && job_.visible[first_] < first_key + kBlockKeys)) mask(first_key, keys);
      weigh(block, keys);
      add_values(block, keys);
    }
    for (size_t v = 0; v < kVectors; ++v) finish(v);
  }

 private:
  static float* at(float* array, size_t row, size_t v) { return array + row * kColumns + v * kLanes; }
  size_t queries_in(size_t v) const { return std::min(kLanes, count_ - v * kLanes); }

  // Quantizes a vector of queries, with sums_ as a stopover.
  void start(size_t v) {
    for (size_t i = 0; i < channels_; i += kLanes) {
      transpose({job_.rows[first_ + v * kLanes] + i, job_.rows.stride}, queries_in(v),
                {at(sums_, i, v), kColumns});
    }
    for (size_t i = job_.head_size; i < channels_; ++i) store(splat(0), at(sums_, i, v));
    Floats largest = splat(0x1p-40f);
    for (size_t i = 0; i < channels_; ++i) largest = hn::Max(largest, hn::Abs(load(at(sums_, i, v))));

    const Floats factor = splat(kQueryTop) / largest;
    Ints excess = hn::Zero(kI32);
    for (size_t i = 0; i < channels_; i += 4) {
      Floats scaled[4];
      ENC8_UNROLL
      for (size_t n = 0; n < 4; ++n) scaled[n] = load(at(sums_, i + n, v)) * factor;
      const Ints quads = round_to_quads(kI8, scaled);
      store_quads(quads, at(queries_, i / 4, v));
      add_dot(excess, hn::BitCast(kI32, hn::Set(kU8, 0x80)), quads);
    }
    query_scales_[v] = largest * splat(1.0f / kQueryTop);
    corrections_[v] = hn::Neg(excess);
    references_[v] = splat(kNoScore);
    totals_[v] = splat(0);
  }

  // sums[s][v] += the dot products of `steps` rows of `columns` with the quads at broadcast(step, s).
  template <bool kColumnsSigned, class Broadcast>
  HWY_INLINE static void add_strip(Ints (&sums)[kStrip][kVectors], float* columns, size_t steps,
                                   const Broadcast& broadcast) {
    size_t step = 0;
    do {
      Ints quads[kVectors];
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) quads[v] = load_quads(at(columns, step, v));
      ENC8_UNROLL
      for (size_t s = 0; s < kStrip; ++s) {
        const Ints quad = splat_quad(broadcast(step, s));
        ENC8_UNROLL
        for (size_t v = 0; v < kVectors; ++v) {
          kColumnsSigned ? add_dot(sums[s][v], quad, quads[v]) : add_dot(sums[s][v], quads[v], quad);
        }
      }
    } while (++step < steps);
  }

  // Computes t for whole strips of keys, and its maximum.
  HWY_NOINLINE void score(const KeyBlock& block, size_t keys) {
    const size_t stride = channels_, steps = divide_up(job_.head_size, 4);
    float* const queries = queries_;
    float* const scores = scores_;
    Floats tops[kVectors];
    ENC8_UNROLL
    for (Floats& top : tops) top = splat(kNoScore);

    for (size_t key = 0; key < keys; key += kStrip) {
      Ints sums[kStrip][kVectors];
      ENC8_UNROLL
      for (size_t n = 0; n < kStrip * kVectors; ++n)
        sums[n / kVectors][n % kVectors] = corrections_[n % kVectors];
      const int8_t* bytes = block.keys() + key * stride;
      add_strip<true>(sums, queries, steps,
                      [=](size_t step, size_t s) { return bytes + s * stride + 4 * step; });
      ENC8_UNROLL
      for (size_t s = 0; s < kStrip; ++s) {
        const Floats key_scale = splat(block.key_scales[key + s]), offset = splat(block.offsets[key + s]);
        ENC8_UNROLL
        for (size_t v = 0; v < kVectors; ++v) {
          const Floats t = hn::MulAdd(hn::ConvertTo(kF32, sums[s][v]) * key_scale, query_scales_[v], offset);
          store(t, at(scores, key + s, v));
          tops[v] = hn::Max(tops[v], t);
        }
      }
    }
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) tops_[v] = tops[v];
  }

  HWY_NOINLINE void mask(size_t first_key, size_t keys) {
    const Rows<float> by_query = {spare_, kBlockKeys}, by_key = {spare_ + kLanes * kBlockKeys, kLanes};
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t first = first_ + v * kLanes;
      if (job_.mask) {
        for (size_t i = 0; i < queries_in(v); ++i) job_.mask->fill(first + i, first_key, keys, by_query[i]);
        for (size_t key = 0; key < keys; key += kLanes) {
          transpose({by_query.first + key, kBlockKeys}, queries_in(v), {by_key[key], kLanes});
        }
      }
      const auto ends = job_.visible ? hn::LoadN(kU32, job_.visible + first, queries_in(v))
                                     : hn::Set(kU32, static_cast<uint32_t>(job_.keys));
      tops_[v] = splat(kNoScore);
      for (size_t key = 0; key < round_up(keys, 4); ++key) {
        Floats t = load(at(scores_, key, v));
        if (job_.mask) t += load(by_key[key]);
        const auto seen = hn::Set(kU32, static_cast<uint32_t>(first_key + key)) < ends;
        t = hn::IfThenElse(hn::RebindMask(kF32, seen), t, splat(-kInf));
        store(t, at(scores_, key, v));
        tops_[v] = hn::Max(tops_[v], t);
      }
    }
  }

  // Turns t into bytes, and folds the block into the denominators.
  HWY_NOINLINE void weigh(const KeyBlock& block, size_t keys) {
    float* const scores = scores_;
    float* const weights = weights_;
    Floats tops[kVectors], totals[kVectors][2];
    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      tops[v] = tops_[v];
      totals[v][0] = totals[v][1] = splat(0);
    }
    for (size_t key = 0; key < keys; key += 4) {
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        Floats p[4];
        ENC8_UNROLL
        for (size_t n = 0; n < 4; ++n) {
          p[n] = exp2_for_byte<kWeightTop>(load(at(scores, key + n, v)) - tops[v]);
          totals[v][n % 2] = hn::MulAdd(p[n], splat(block.value_scales[key + n]), totals[v][n % 2]);
        }
        store_quads(round_to_quads(kU8, p), at(weights, key / 4, v));
      }
    }

    ENC8_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      const Floats reference = next_reference(references_[v], tops[v]);
      if (!hn::AllTrue(kF32, hn::Or(reference == references_[v], totals_[v] == splat(0)))) {
        const Floats fade = exp2(references_[v] - reference);
        for (size_t i = 0; i < channels_; ++i) store(load(at(sums_, i, v)) * fade, at(sums_, i, v));
        totals_[v] *= fade;
      }
      references_[v] = reference;
      shares_[v] = exp2(tops[v] - reference);
      totals_[v] = hn::MulAdd(totals[v][0] + totals[v][1], shares_[v], totals_[v]);
    }
  }

  HWY_NOINLINE void add_values(const KeyBlock& block, size_t keys) {
    const size_t stride = 4 * channels_, steps = divide_up(keys, 4);
    float* const weights = weights_;
    float* const totals = sums_;
    for (size_t channel = 0; channel < job_.head_size; channel += kStrip) {
      Ints sums[kStrip][kVectors];
      ENC8_UNROLL
      for (size_t n = 0; n < kStrip * kVectors; ++n) sums[n / kVectors][n % kVectors] = hn::Zero(kI32);
      const int8_t* bytes = block.values(job_.head_size) + 4 * channel;
      add_strip<false>(sums, weights, steps,
                       [=](size_t step, size_t s) { return bytes + step * stride + 4 * s; });
      ENC8_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        const Floats share = shares_[v];
        ENC8_UNROLL
        for (size_t s = 0; s < kStrip; ++s) {
          float* total = at(totals, channel + s, v);
          store(hn::MulAdd(hn::ConvertTo(kF32, sums[s][v]), share, load(total)), total);
        }
      }
    }
  }

  void finish(size_t v) {
    const auto blind = totals_[v] == splat(0);
    const Floats factor = splat(1) / totals_[v];
    for (size_t i = 0; i < job_.head_size; ++i) {
      const Floats result = hn::MulAdd(load(at(sums_, i, v)), factor, splat(job_.value_bias[i]));
      store(hn::IfThenZeroElse(blind, result), at(sums_, i, v));
    }
    const Rows<float> by_query = {spare_, kLanes};
    along(job_.head_size, [&](size_t i, auto lanes) HWY_ATTR {
      transpose({at(sums_, i, v), kColumns}, kLanes, by_query);
      for (size_t n = 0; n < queries_in(v); ++n)
        lanes.store(load(by_query[n]), job_.rows[first_ + v * kLanes + n] + i);
    });
  }

  Floats query_scales_[kVectors];
  Ints corrections_[kVectors];  // for the 128 that `seal` added to the keys
  Floats references_[kVectors];
  Floats totals_[kVectors];
  Floats tops_[kVectors];    // of the current block
  Floats shares_[kVectors];  // the same, relative to the reference

  const AttentionJob& job_;
  size_t first_;
  size_t count_;
  size_t channels_;  // the head's size, padded
  float* sums_;      // a row per channel
  float* queries_;   // a row of quads per four channels
  float* scores_;    // a row per key
  float* weights_;   // a row of quads per four keys
  float* spare_;     // 2 * kLanes * kBlockKeys floats
};

void attend(const GemmKernel&, const AttentionJob& job, std::byte* scratch) {
  for (size_t first = 0; first < job.queries; first += kMaxVectors * kLanes) {
    if (job.queries - first > kLanes) {
      Tile<kMaxVectors>(job, first, scratch).run();
    } else {
      Tile<1>(job, first, scratch).run();
    }
  }
}

}  // namespace

const AttentionKernel kAttention = {seal, attend};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
