// The 7-bit product for AMD's AVX-512 with VNNI, where two pipes multiply and two others only add.
// Winograd's identity gives those a third of the work:
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// Of each three quads, the first two go through it and the third is multiplied plainly, which takes two
// additions of bytes and two dot products. vpdpbusd wants one factor unsigned and one signed, so x0 is the
// row's byte plus 64, and x1 the byte minus 64. The sum of x0 x1 is the row's own term. What remains is the
// correction: minus w0 w1 + 64 (w0 - w1), and minus the zero point times all weights.

#include <algorithm>

#include "kernels/dense/x86_tile.h"
#include "kernels/targets.h"
#include "platform/cpu.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

static_assert(kAvx512 && kVnni);

constexpr size_t kVectors = 2;
constexpr size_t kTileRows = 10;
constexpr size_t kLeastRows = 5;  // fewer wait for their weights, and gain nothing

// Prepared rows take turns in chunks of three vectors, so that one pointer reaches all of a tile. A line with
// each row's negated term comes before them.
constexpr size_t kChunkBytes = 3 * kVectorBytes;
constexpr size_t kChunkQuads = kChunkBytes / 4;

void prepare_rows(Rows<const uint8_t> rows, size_t height, size_t quads, std::byte* out) {
  constexpr __mmask16 kEveryThird = 0x9249;
  const size_t paired_quads = quads / 3 * 3;
  const Ints seven_bits = hn::Set(kI32, 0x7f7f7f7f), offset = hn::Set(kI32, 0x40404040);
  for (size_t r = 0; r < height; ++r) {
    std::byte* chunk = out + kLine + r * kChunkBytes;
    Ints term = hn::Zero(kI32);
    for (size_t first = 0; first < paired_quads; first += kChunkQuads, chunk += height * kChunkBytes) {
      ENC8_UNROLL
      for (size_t v = 0; v < 3; ++v) {
        const size_t quad = first + v * kLanes;
        if (quad >= paired_quads) break;
        // Bytes past the row's end may be anything, and meet weights of zero; they only must not overflow.
        const auto load_bytes = [&](size_t from) HWY_ATTR {
          return hn::BitCast(kI32, hn::LoadU(kU8, rows[r] + 4 * from)) & seven_bits;
        };
        const auto wanted = hn::FirstN(kI32, paired_quads - quad);
        const hn::Mask<hn::ScalableTag<int32_t>> is_x0 = {static_cast<__mmask16>(kEveryThird << (3 - v) % 3)};
        const hn::Mask<hn::ScalableTag<int32_t>> is_x1 = {static_cast<__mmask16>(kEveryThird << (4 - v) % 3)};
        const auto as_x1 = [&](Ints bytes) HWY_ATTR {
          return hn::BitCast(kI32, hn::BitCast(kU8, bytes) - hn::BitCast(kU8, offset));
        };
        const Ints bytes = load_bytes(quad), x0 = bytes + offset;
        store_quads(hn::IfThenElse(is_x0, x0, hn::IfThenElse(is_x1, as_x1(bytes), bytes)),
                    chunk + v * kVectorBytes);
        add_dot(term, hn::IfThenElseZero(hn::And(is_x0, wanted), x0), as_x1(load_bytes(quad + 1)));
      }
    }
    reinterpret_cast<int32_t*>(out)[r] = -hn::ReduceSum(kI32, term);
  }
}

HWY_INLINE Ints add_bytes(Ints a, Ints b) {
  return hn::BitCast(kI32, hn::BitCast(kU8, a) + hn::BitCast(kU8, b));
}

struct Kernel {
  template <size_t kRows>
  static void multiply(const Tile& tile) {
    Ints sums[kRows][kVectors];
    ENC8_UNROLL
    for (size_t i = 0; i < kRows * kVectors; ++i) {
      const size_t r = i / kVectors, v = i % kVectors;
      sums[r][v] = load_quads(tile.panels[v].corrections) + splat_quad(tile.prepared + 4 * r);
    }

    const size_t paired_quads = tile.quads / 3 * 3;
    size_t quad = 0;
    for (const std::byte* chunk = tile.prepared + kLine; quad < paired_quads; chunk += kRows * kChunkBytes) {
      const size_t end = std::min(quad + kChunkQuads, paired_quads);
      const std::byte* x = chunk;
      do {
        tile.prefetch(quad);
        tile.prefetch(quad + 2);
        Ints w[3][kVectors];
        ENC8_UNROLL
        for (size_t i = 0; i < 3 * kVectors; ++i) {
          w[i / kVectors][i % kVectors] =
              load_line(tile.panels[i % kVectors].weights, quad + i / kVectors, 0);
        }
        ENC8_UNROLL
        for (size_t r = 0; r < kRows; ++r) {
          const Ints x0 = splat_quad(x + r * kChunkBytes), x1 = splat_quad(x + r * kChunkBytes + 4);
          ENC8_UNROLL
          for (size_t v = 0; v < kVectors; ++v)
            add_dot(sums[r][v], add_bytes(x0, w[1][v]), add_bytes(x1, w[0][v]));
          const Ints x2 = splat_quad(x + r * kChunkBytes + 8);
          ENC8_UNROLL
          for (size_t v = 0; v < kVectors; ++v) add_dot(sums[r][v], x2, w[2][v]);
        }
        x += 12;
      } while ((quad += 3) < end);
    }
    for (; quad < tile.quads; ++quad)
      Operands<kRows, kVectors>(tile).add_quad(quad, sums, add_dots<kVectors>);
    store_tile(sums, tile);
  }
};

constexpr Tiling kTiling = {.by_height = kByHeight<Kernel, kTileRows, kLeastRows>,
                            .panels = kVectors,
                            .correction = seven_bits::Correction::kWideWinograd,
                            .prepare_rows = prepare_rows};

void multiply(const GemmJob& job) {
  if (job.count < kLeastRows) return kGemm.multiply(job);
  multiply_in_tiles(kTiling, job);
}

// On Intel's CPUs the additions would take the multipliers' own pipes. The sums are the same either way.
void multiply_if_gain(const GemmJob& job) {
  (cpu_features() & cpu::kSpareAdders ? multiply : kGemm.multiply)(job);
}

}  // namespace

constexpr GemmKernel kWinogradGemm = {.multiply = multiply, .signed_rows = false, .prepares_operands = true};
constexpr GemmKernel kSevenBitGemm = {
    .multiply = multiply_if_gain, .signed_rows = false, .prepares_operands = true};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
