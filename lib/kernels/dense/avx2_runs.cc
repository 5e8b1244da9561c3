// The 8-bit product for many rows on AVX2. The tiles of x86.cc widen each vector of products with a second
// multiplication. Here sums stay in int16 for a *run* of 16 inputs. That takes five multiplications in place
// of eight, and five additions in place of four.
//
// vpmaddubsw gives each output two lanes, so a lane gets 8 of a run's products. Less the rows' *centre* times
// its weights, it holds their dot product with `byte - centre`, modulo 2^16. By the Cauchy-Schwarz
// inequality, nothing has wrapped around if the two norms multiply to less than 2^15. On real models that
// holds for all but a few runs in a hundred. Those *suspects* are worked out again in int32, so the sums are
// exact for any operands, and a row's bits do not depend on which kernel it meets.

#include <algorithm>
#include <bit>

#include "kernels/dense/tiles.h"
#include "kernels/targets.h"
#include "kernels/x86/dot.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

constexpr size_t kRunInputs = 16;
constexpr size_t kRunQuads = kRunInputs / 4;
constexpr size_t kRunBytes = kRunQuads * kLine;  // of a panel
constexpr size_t kVectors = kLine / kVectorBytes;

// Squared norms, in pairs: one for each of an output's two lanes. They are rounded up to fit 16 bits, those
// of rows to units of 8 and those of weights to units of 2. A product must stay below 2^30, and its high half
// counts in units of 2^20.
using Squares = hn::Vec<hn::ScalableTag<uint16_t>>;
constexpr uint16_t kLargestSafeProduct = (1 << 10) - 1;

HWY_INLINE Ints weights_of(const std::byte* run, size_t quad, size_t v) {
  return opaque(load_quads(run + quad * kLine + v * kVectorBytes));
}

HWY_INLINE Ints widen(Shorts sums, Shorts ones) { return hn::WidenMulPairwiseAdd(kI32, sums, ones); }

// The pair for one run of a row.
HWY_INLINE uint32_t row_squares(const uint8_t* run, Shorts centre) {
  constexpr hn::Full128<int32_t> kHalf;
  const Shorts values = hn::PromoteTo(kI16, hn::LoadU(hn::Full128<uint8_t>(), run)) - centre;
  const Ints pairs = hn::WidenMulPairwiseAdd(kI32, values, values);
  auto sums = hn::LowerHalf(kHalf, pairs) + hn::UpperHalf(kHalf, pairs);
  sums = hn::ShiftRight<3>(sums + hn::Shuffle1032(sums));
  return hn::GetLane(hn::BitCast(kHalf, hn::ReorderDemote2To(hn::Full128<uint16_t>(), sums, sums))) + 0x10001;
}

// The largest among a panel's outputs, in every pair of the vector.
HWY_INLINE Squares weight_squares(const std::byte* run) {
  const auto pairs = [&](size_t quad, size_t v) ENC8_INLINED {
    const Ints magnitudes = hn::BitCast(kI32, hn::Abs(hn::BitCast(kI8, weights_of(run, quad, v))));
    return hn::BitCast(kU16, multiply_pairs(magnitudes, magnitudes));
  };
  const auto squares = [&](size_t v) ENC8_INLINED {
    return hn::AverageRound(pairs(0, v) + pairs(1, v), pairs(2, v) + pairs(3, v));
  };
  Squares largest = hn::Max(squares(0), squares(1));
  largest = hn::Max(largest, hn::SwapAdjacentBlocks(largest));
  largest = hn::Max(largest, hn::BitCast(kU16, hn::Shuffle1032(hn::BitCast(kI32, largest))));
  return hn::Max(largest, hn::BitCast(kU16, hn::Shuffle2301(hn::BitCast(kI32, largest))));
}

// Of one run: a bit for each of 32 rows.
struct Suspects {
  uint32_t run, first_row, mask;
};

// A job's rows, on their way through one panel after another. Its arrays take less spare memory than prepared
// operands would. Loops work on copies of the members, which their stores cannot alias.
class RunProduct {
 public:
  HWY_INLINE explicit RunProduct(const GemmJob& job)
      : rows_(job.rows),
        count_(job.count),
        runs_(job.matrix.inputs / kRunInputs),
        centre_(splat_byte(job.rows.scales[0].zero_point == 0 ? 0 : 128)),
        totals_(job.spare),
        squares_{reinterpret_cast<uint32_t*>(totals_ + count_ * kLine), count_},
        suspects_(reinterpret_cast<Suspects*>(squares_[runs_])) {
    std::fill_n(totals_, count_ * kLine, std::byte{0});
    const Shorts centre = hn::BitCast(kI16, centre_) & hn::Set(kI16, 0xff);
    const Rows<uint32_t> squares = squares_;
    for (size_t row = 0, count = count_, runs = runs_; row < count; ++row) {
      const uint8_t* const bytes = rows_.bytes[row];
      for (size_t run = 0; run < runs; ++run)
        squares[run][row] = row_squares(bytes + run * kRunInputs, centre);
    }
  }

  // Lists those of a panel, and returns their number. No branch depends on the values, since none could be
  // predicted.
  HWY_NOINLINE size_t find_suspects(const std::byte* weights) {
    const Rows<const uint32_t> squares = squares_;
    Suspects* next = suspects_;
    size_t found = 0;
    for (uint32_t run = 0, count = count_, runs = runs_; run < runs; ++run) {
      const Squares of_weights = weight_squares(weights + run * kRunBytes);
      uint32_t first = 0;
      do {
        const auto excess = [&](size_t n) ENC8_INLINED {
          const Squares of_rows = hn::BitCast(kU16, load_quads(squares[run] + first + n * kLanes));
          const Squares product = hn::MulHigh(of_weights, of_rows);
          return hn::BitCast(kI32, hn::SaturatedSub(product, hn::Set(kU16, kLargestSafeProduct)));
        };
        const auto safe = narrow_to_bytes(kI8, excess(0), excess(1), excess(2), excess(3)) == hn::Zero(kI8);
        const uint32_t mask = _bzhi_u32(~_mm256_movemask_epi8(safe.raw), std::min(count - first, 32u));
        *next = {run, first, mask};
        next += mask != 0;
        found += std::popcount(mask);
      } while ((first += 32) < count);
    }
    return found;
  }

  // A run's weights stay in registers while all rows pass by. They leave no room for the totals.
  HWY_NOINLINE void add_wrapping_sums(const std::byte* weights) const {
    const Shorts ones = opaque(hn::Set(kI16, 1));
    const Rows<const uint8_t> rows = rows_.bytes;
    std::byte *const totals = totals_, *const end = totals + count_ * kLine;
    const size_t to_next_panel = kFilePacking.panel_bytes(runs_ * kRunInputs);
    for (size_t run = 0, runs = runs_; run < runs; ++run, weights += kRunBytes) {
      Ints w[kRunQuads][kVectors];
      Shorts surplus[kVectors];
      repeat<kRunQuads * kVectors>([&](size_t n) ENC8_INLINED {
        const size_t quad = n / kVectors, v = n % kVectors;
        if (v == 0) prefetch(reinterpret_cast<uintptr_t>(weights) + to_next_panel + quad * kLine);
        w[quad][v] = weights_of(weights, quad, v);
        const Shorts pairs = multiply_pairs(centre_, w[quad][v]);
        surplus[v] = opaque(quad == 0 ? pairs : pairs + surplus[v]);
      });
      const uint8_t* row = rows.first + run * kRunInputs;
      std::byte* total = totals;
      do {
        Shorts sums[kVectors];
        repeat<kRunQuads>([&](size_t quad) ENC8_INLINED {
          const Ints bytes = splat_quad(row + 4 * quad);
          Shorts pairs[kVectors];
          repeat<kVectors>([&](size_t v)
                               ENC8_INLINED { pairs[v] = opaque(multiply_pairs(bytes, w[quad][v])); });
          repeat<kVectors>([&](size_t v) ENC8_INLINED {
            sums[v] = quad == 0 ? pairs[v] - surplus[v] : opaque(pairs[v] + sums[v]);
          });
        });
        repeat<kVectors>([&](size_t v) ENC8_INLINED {
          store_quads(load_quads(total + v * kVectorBytes) + widen(sums[v], ones), total + v * kVectorBytes);
        });
        row += rows.stride;
      } while ((total += kLine) != end);
    }
  }

  // Adds what wrapping has lost, and uses the list up. Two products with `byte - centre` always fit int16.
  HWY_NOINLINE void repair(const std::byte* weights, size_t suspects) {
    const Shorts ones = hn::Set(kI16, 1);
    const Ints centre = centre_;
    const Rows<const uint8_t> rows = rows_.bytes;
    std::byte* const totals = totals_;
    for (Suspects* next = suspects_; suspects > 0; --suspects) {
      const size_t run = next->run, row = next->first_row + std::countr_zero(next->mask);
      next->mask &= next->mask - 1;
      next += next->mask == 0;
      repeat<kVectors>([&](size_t v) ENC8_INLINED {
        std::byte* const total = totals + row * kLine + v * kVectorBytes;
        Ints exact = load_quads(total);
        Shorts wrapped = hn::Zero(kI16);
        repeat<kRunQuads>([&](size_t quad) ENC8_INLINED {
          const Ints bytes = splat_quad(rows[row] + run * kRunInputs + 4 * quad);
          const Ints w = weights_of(weights + run * kRunBytes, quad, v);
          const Shorts pairs = multiply_pairs(bytes, w) - multiply_pairs(centre, w);
          exact += widen(pairs, ones);
          wrapped += pairs;
        });
        store_quads(exact - widen(wrapped, ones), total);
      });
    }
  }

  // Moves the totals from the centre to each row's zero point, dequantizes them, and clears them.
  HWY_INLINE void finish(const TilePanel& panel, Rows<float> out) {
    Ints negated_sums[kVectors];
    Floats scales[kVectors], biases[kVectors];
    repeat<kVectors>([&](size_t v) ENC8_INLINED {
      negated_sums[v] = load_quads(panel.negated_sums() + v * kVectorBytes);
      scales[v] = load(panel.scales() + v * kLanes);
      biases[v] = load(panel.scales() + kFilePacking.nr + v * kLanes);
    });
    const Ints centre = centre_ & hn::Set(kI32, 0xff);
    const RowScale* const row_scales = rows_.scales;
    std::byte* const totals = totals_;
    for (size_t row = 0, count = count_; row < count; ++row) {
      const RowScale& row_scale = row_scales[row];
      const Ints offset = hn::Set(kI32, row_scale.zero_point) - centre;
      const float scale = row_scale.scale;
      repeat<kVectors>([&](size_t v) ENC8_INLINED {
        std::byte* const total = totals + row * kLine + v * kVectorBytes;
        const Ints sums = load_quads(total) + negated_sums[v] * offset;
        store_quads(hn::Zero(kI32), total);
        store(dequantize_sums(sums, scale, scales[v], biases[v]), out[row] + v * kLanes);
      });
    }
  }

 private:
  ByteRows rows_;
  size_t count_, runs_;
  Ints centre_;             // in every byte. Any gives the same sums, but one near the zero points is safest.
  std::byte* totals_;       // a line of int32 for each row
  Rows<uint32_t> squares_;  // for each run, those of every row. Reading may run on into the next array.
  Suspects* suspects_;
};

}  // namespace

// On Zen 5, setting a run up costs what about 12 rows gain, and so does each suspect. The figures here leave
// a margin for narrower cores. Measuring the rows costs what several panels gain.
size_t multiply_in_runs(const GemmJob& job) {
  constexpr size_t kLeastRows = 24, kRowsPerCost = 16, kLeastOutputs = 128;
  const size_t outputs = job.matrix.outputs, inputs = job.matrix.inputs, runs = inputs / kRunInputs;
  if (job.count < kLeastRows || outputs < kLeastOutputs || inputs % kRunInputs != 0) return 0;

  RunProduct product(job);
  const size_t affordable = runs * (job.count - kRowsPerCost) / kRowsPerCost;  // in a panel, on average
  size_t allowance = affordable;  // a head start, so that one unlucky panel decides nothing
  const std::byte* weights = job.matrix.panels + kLine;
  for (size_t done = 0; done < outputs;
       done += kFilePacking.nr, weights += kFilePacking.panel_bytes(inputs)) {
    const size_t suspects = product.find_suspects(weights);
    if (suspects > allowance + affordable) return done;
    allowance = allowance + affordable - suspects;
    product.add_wrapping_sums(weights);
    product.repair(weights, suspects);
    product.finish({weights, weights + runs * kRunBytes}, job.out.from(0, done));
  }
  return outputs;
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
