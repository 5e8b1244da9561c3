// Attention on XNNPACK's products, for any CPU. A block's keys and its values are packed as two small weight
// matrices; the keys' scales and offsets take the place of scales and biases, so the first product yields t.

#include "kernels/attention.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/quantize.h"
#include "kernels/simd/softmax.h"
#include "kernels/simd/vectors.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

constexpr size_t kTileQueries = 16;

void seal(const GemmKernel& gemm, size_t keys, size_t head_size, KeyBlock& block, std::byte* scratch) {
  seal_scales(keys, block);
  const size_t stride = KeyBlock::row_bytes(head_size);
  auto* plain_keys = reinterpret_cast<int8_t*>(scratch);
  int8_t* plain_values = plain_keys + kBlockKeys * stride;
  for (size_t key = 0; key < keys; ++key) {
    std::memcpy(plain_keys + key * head_size, block.keys() + key * stride, head_size);
  }
  std::memcpy(plain_values, block.values(head_size), keys * stride);

  auto* panels = reinterpret_cast<std::byte*>(block.keys());
  pack(gemm.packing, {plain_keys, block.key_scales, block.offsets, keys, head_size}, panels);
  pack_transposed(gemm.packing, {plain_values, nullptr, nullptr, head_size, keys}, stride,
                  panels + packed_values_offset(gemm.packing, head_size));
}

// Up to kTileQueries queries on their way through the blocks.
class Tile {
 public:
  Tile(const GemmKernel& gemm, const AttentionJob& job, size_t first, std::byte* scratch)
      : gemm_(gemm), job_(job), first_(first), count_(std::min(kTileQueries, job.queries - first)) {
    const size_t stride = row_stride<float>(job.head_size);
    sums_ = {reinterpret_cast<float*>(scratch), stride};
    products_ = {sums_[kTileQueries], stride};
    queries_ = {reinterpret_cast<uint8_t*>(products_[kTileQueries]), row_stride<uint8_t>(job.head_size)};
    weights_ = {queries_[kTileQueries], row_stride<uint8_t>(kBlockKeys)};

    for (size_t i = 0; i < count_; ++i) {
      quantize_heads(job.rows[first + i], 1, job.head_size, {reinterpret_cast<int8_t*>(queries_[i]), 0},
                     {&query_scales_[i].scale, 0});
      std::fill_n(sums_[i], stride, 0.0f);
      references_[i] = kNoScore;
    }
  }

  size_t keys() const { return job_.visible ? job_.visible[first_ + count_ - 1] : job_.keys; }

  void add_block(size_t first_key) {
    const KeyBlock& block = job_.block(first_key);
    const size_t keys = std::min(kBlockKeys, job_.keys - first_key);
    const auto* panels = reinterpret_cast<const std::byte*>(block.keys());
    const std::byte* value_panels = panels + packed_values_offset(gemm_.packing, job_.head_size);

    gemm_.multiply({queries_, query_scales_}, count_, {panels, keys, job_.head_size}, products_);
    for (size_t i = 0; i < count_; ++i) {
      apply_masks(i, first_key, keys);
      weigh(i, block, keys);
    }
    gemm_.multiply({weights_, weight_scales_}, count_, {value_panels, job_.head_size, keys}, products_);
    for (size_t i = 0; i < count_; ++i) {
      for (size_t j = 0; j < job_.head_size; j += kLanes) {
        store(hn::MulAdd(load(sums_[i] + j), splat(fades_[i]), load(products_[i] + j)), sums_[i] + j);
      }
    }
  }

  void finish() const {
    for (size_t i = 0; i < count_; ++i) {
      float* out = job_.rows[first_ + i];
      if (totals_[i] == 0) {
        std::fill_n(out, job_.head_size, 0.0f);
        continue;
      }
      const Floats factor = splat(1 / totals_[i]);
      along(job_.head_size, [&](size_t j, auto lanes) HWY_ATTR {
        lanes.store(hn::MulAdd(load(sums_[i] + j), factor, lanes.load(job_.value_bias + j)), out + j);
      });
    }
  }

 private:
  void apply_masks(size_t i, size_t first_key, size_t keys) const {
    float* scores = products_[i];
    if (job_.mask) {
      float addends[kBlockKeys];
      job_.mask->fill(first_ + i, first_key, keys, addends);
      kRows.add(scores, addends, keys, scores);
    }
    const size_t end = job_.visible ? job_.visible[first_ + i] : job_.keys;
    const size_t seen = std::clamp(end, first_key, first_key + keys) - first_key;
    std::fill(scores + seen, scores + round_up(keys, kVectorBytes), -kInf);
  }

  // Turns a query's t into bytes, and folds the block into its denominator.
  void weigh(size_t i, const KeyBlock& block, size_t keys) {
    const float* scores = products_[i];
    Floats top = splat(kNoScore);
    for (size_t j = 0; j < keys; j += kLanes) top = hn::Max(top, load(scores + j));
    top = hn::MaxOfLanes(kF32, top);

    Floats total = splat(0);
    for (size_t j = 0; j < keys; j += kVectorBytes) {
      Floats p[4];
      ENC8_UNROLL
      for (size_t n = 0; n < 4; ++n) {
        p[n] = exp2_for_byte<255>(load(scores + j + n * kLanes) - top);
        total = hn::MulAdd(p[n], load(block.value_scales + j + n * kLanes), total);
      }
      hn::StoreU(round_to_bytes(p[0], p[1], p[2], p[3]) ^ hn::Set(kU8, 0x80), kU8, weights_[i] + j);
    }

    const Floats old_reference = splat(references_[i]);
    const Floats reference = next_reference(old_reference, top);
    const Floats shares = exp2(hn::OddEven(top, old_reference) - reference);
    references_[i] = hn::GetLane(reference);
    fades_[i] = hn::GetLane(shares);
    weight_scales_[i] = {-128, hn::ExtractLane(shares, 1)};
    totals_[i] = totals_[i] * fades_[i] + hn::ReduceSum(kF32, total) * weight_scales_[i].scale;
  }

  const GemmKernel& gemm_;
  const AttentionJob& job_;
  size_t first_;
  size_t count_;

  Rows<float> sums_;
  Rows<float> products_;  // of either multiplication
  Rows<uint8_t> queries_;
  Rows<uint8_t> weights_;
  RowScale query_scales_[kTileQueries];
  RowScale weight_scales_[kTileQueries];
  float references_[kTileQueries] = {};
  float fades_[kTileQueries] = {};  // what the latest block's reference makes of the earlier sums
  float totals_[kTileQueries] = {};
};

void attend(const GemmKernel& gemm, const AttentionJob& job, std::byte* scratch) {
  for (size_t first = 0; first < job.queries; first += kTileQueries) {
    Tile tile(gemm, job, first, scratch);
    for (size_t key = 0; key < tile.keys(); key += kBlockKeys) tile.add_block(key);
    tile.finish();
  }
}

}  // namespace

const AttentionKernel kAttention = {seal, attend};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
