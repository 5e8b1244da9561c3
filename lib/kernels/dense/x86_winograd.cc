// The 7-bit product for AMD's AVX-512 with VNNI, where two pipes multiply and two others only add. (On
// Intel's, additions take the multipliers' own pipes.) Winograd's identity gives those a third of the work:
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// Of each three quads, the first two go through it and the third is multiplied plainly, which takes two
// additions of bytes and two dot products. vpdpbusd wants one factor unsigned and one signed. So in the
// paired rows of seven_bits.h, x0 and x2 are the row's bytes plus 64, and x1 the bytes minus 64. Minus the
// sum of x0 x1 is the row's term. What remains is the correction: 128 w1 - w0 w1, less 64 and the zero point
// times all weights.
//
// The sums are int32, so rows need not keep to the bound on their norms.

#include "kernels/dense/x86_tile.h"
#include "kernels/seven_bits.h"
#include "kernels/simd/quantize.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

static_assert(kAvx512 && kVnni);

constexpr size_t kVectors = 2;
constexpr size_t kTileRows = 10;

// Threes of quads start at the same lanes again after a *chunk* of three vectors.
constexpr size_t kChunkQuads = 3 * kLanes;

// Rounds and pairs one chunk of any row.
class ChunkWriter {
 public:
  // Of so many quads, those after the last three are multiplied plainly.
  HWY_INLINE explicit ChunkWriter(size_t quads) : vectors_(divide_up(quads, kLanes)) {
    constexpr uint64_t kEveryThird = 0x249249249249;
    const uint64_t firsts = kEveryThird & ((uint64_t{1} << quads) - 1) >> 2;
    const Ints offset = splat_byte(seven_bits::kPairedOffset);
    ENC8_UNROLL
    for (size_t v = 0; v < 3; ++v) {
      is_x1_[v] = {static_cast<__mmask16>(firsts << 1 >> v * kLanes)};
      offsets_[v] = hn::IfThenElse(is_x1_[v], offset ^ splat_byte(128), offset);
    }
  }

  // Adds its products x0 x1 to `products`. A row's last quad is neither, so what follows the row stays out.
  HWY_INLINE void write(const float* x, float factor, float zero_point, uint8_t* out, Ints& products) const {
    Ints previous = hn::Zero(kI32);
    ENC8_UNROLL
    for (size_t v = 0; v < 3; ++v) {
      if (v > 0 && v == vectors_) break;
      const Ints bytes = round_to_bytes<false>(x + v * kVectorBytes, factor, zero_point);
      const Ints paired = add_bytes(bytes, offsets_[v]);
      store_quads(paired, out + v * kVectorBytes);
      const Ints x0 = {_mm512_maskz_alignr_epi32(is_x1_[v].raw, paired.raw, previous.raw, kLanes - 1)};
      add_dot(products, x0, paired);
      previous = paired;
    }
  }

 private:
  size_t vectors_;
  hn::Mask<hn::ScalableTag<int32_t>> is_x1_[3];
  Ints offsets_[3];
};

struct Kernel {
  template <size_t kRows>
  static HWY_INLINE void multiply(const Tile& tile) {
    Ints sums[kRows][kVectors];
    ENC8_UNROLL
    for (size_t i = 0; i < kRows * kVectors; ++i) {
      const size_t r = i / kVectors, v = i % kVectors;
      sums[r][v] = load_quads(tile.panel(v).corrections) + hn::Set(kI32, tile.scales[r].zero_point);
    }

    Operands<kRows, kVectors> operands(tile);
    // With a single quad this points at the panel's sums, which precede its weights.
    const std::byte* const last_two = operands.position(tile.quads) - 2 * kLine;
    for (; operands.position() < last_two; operands.advance(3)) {
      Ints w[kVectors][3];
      ENC8_UNROLL
      for (size_t i = 0; i < 3 * kVectors; ++i) w[i / 3][i % 3] = operands.weights(i % 3, i / 3);
      repeat<kRows>([&](auto r) ENC8_INLINED {
        const Ints x[3] = {operands.template row<r, 0>(), operands.template row<r, 1>(),
                           operands.template row<r, 2>()};
        ENC8_UNROLL
        for (size_t v = 0; v < kVectors; ++v) add_three_quads(sums[r][v], x, w[v]);
        // The loop fills nearly every issue slot, so its prefetches are spread among the rows.
        operands.template prefetch<3, r, kRows>();
      });
    }
    for (; operands.position() != last_two + 2 * kLine; operands.advance(1))
      operands.add_quad(sums, add_dots<kVectors>);
    store_tile(sums, tile);
  }
};

constexpr Tiling kTiling = {.by_height = kByHeight<Kernel, kTileRows>, .panels = kVectors};

}  // namespace

constexpr GemmKernel kSevenBitGemm = tiled_kernel<kTiling>(/*signed_rows=*/false);

void round_paired(Rows<const float> rows, size_t count, size_t length, const Rounding&,
                  const RowMeasures& measures, const ByteRows& results) {
  static_assert(RowMeasures::kMaxRows == kLanes);
  const ByteRows out = results;  // a copy, which the stores cannot alias
  const size_t quads = divide_up(length, 4), whole_chunks = (quads - 1) / kChunkQuads;
  const ChunkWriter whole(kChunkQuads), last(quads - whole_chunks * kChunkQuads);
  Ints products[kLanes];
  size_t row = 0;
  do {
    const float factor = measures.factors[row], zero_point = measures.zero_points[row];
    const float* x = rows[row];
    uint8_t* bytes = out.bytes[row];
    Ints sum = hn::Zero(kI32);
    for (size_t i = 0; i < whole_chunks; ++i, x += 4 * kChunkQuads, bytes += 4 * kChunkQuads)
      whole.write(x, factor, zero_point, bytes, sum);
    last.write(x, factor, zero_point, bytes, sum);
    products[row] = sum;
  } while (++row < count);

  const Ints terms = hn::Neg(fold_lanes(products, count, Sum())), scales = bits_of(load(measures.scales));
  auto* words = reinterpret_cast<int32_t*>(out.scales);
  hn::StoreN(hn::InterleaveWholeLower(kI32, terms, scales), kI32, words, 2 * count);
  if (count > kLanes / 2)
    hn::StoreN(hn::InterleaveWholeUpper(kI32, terms, scales), kI32, words + kLanes, 2 * count - kLanes);
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
