// The 8-bit product for AVX2, in fewer instructions than the tiles of x86.cc. Those widen each vector of
// products with a second multiplication. Here sums stay in int16 for a *run* of three quads.
//
// vpmaddubsw gives each output two lanes, and each lane a pair of a quad's bytes. Less the rows' *centre*
// times its weights, a lane holds their dot product with `byte - centre`, modulo 2^16. A pair's *span* is the
// distance between the highest and the lowest of its two bytes and the centre. Neither a weight nor the sum
// of a pair's weights exceeds 128 in magnitude, so a pair adds at most 128 times its span. A lane whose three
// spans sum to at most 255 therefore fits int16, whatever the weights are.
//
// On real rows, about one run in ten has a quad too many for that. Such an *outlier* gives its place to the
// centre, and is multiplied by itself. So the sums are exact, and a row's bits do not depend on which kernel
// it meets.

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/dense/x86_tile.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

constexpr size_t kRunQuads = 3;
constexpr size_t kVectors = kVectorsPerLine;

// A run takes one quad from each third of a row. A *strand* is a vector from each third, so it holds eight
// runs, one in each lane.
constexpr size_t kStrandBytes = kRunQuads * kVectorBytes;

// A product has at most Config::kMaxHidden inputs, and a few hundred rows.
struct Outlier {
  uint16_t row, quad;
  uint32_t bytes;
};

// In both bytes of each pair.
HWY_INLINE auto spans(Ints quads, Ints centres) {
  const auto bytes = hn::BitCast(kU8, quads), centre = hn::BitCast(kU8, centres);
  const auto partners = hn::Reverse2(kU8, bytes);
  return hn::Max(hn::Max(bytes, partners), centre) - hn::Min(hn::Min(bytes, partners), centre);
}

// A bit for each of a strand's outliers: the quads for which their run's earlier ones leave no room.
HWY_INLINE uint32_t find_outliers(const Ints (&strand)[kRunQuads], Ints centres) {
  auto room = hn::Set(kU8, 255) - spans(strand[0], centres);
  uint32_t outliers = 0;
  for (size_t third = 1; third < kRunQuads; ++third) {
    const auto needed = spans(strand[third], centres);
    const auto fits = hn::BitCast(kI32, hn::SaturatedSub(needed, room)) == hn::Zero(kI32);
    room -= hn::BitCast(kU8, hn::IfThenElseZero(fits, hn::BitCast(kI32, needed)));
    outliers |= (_mm256_movemask_ps(hn::RebindMask(kF32, fits).raw) ^ 0xff) << third * kLanes;
  }
  return outliers;
}

// Calls f(v) for each vector of a line. With opaque() results, the instructions keep this order.
template <class F>
HWY_INLINE void along_line(const F& f) {
  repeat<kVectors>(f);
}

// A job's rows, on their way through one panel after another. Loops work on copies of the members, which
// their stores cannot alias.
class RunProduct {
 public:
  HWY_INLINE explicit RunProduct(const GemmJob& job)
      : count_(job.count),
        quads_(divide_up(job.matrix.inputs, kFilePacking.kr)),
        runs_(divide_up(quads_, kRunQuads)),
        centre_(job.rows.scales[0].zero_point == 0 ? 0 : 128),
        outliers_(reinterpret_cast<Outlier*>(job.spare)),
        totals_(job.spare + prepared_panel_bytes(job.matrix.inputs)),
        strands_(totals_ + count_ * kLine) {}

  // Copies the rows into strands, and lists their outliers. It gives up as soon as those run two rows ahead
  // of `outliers_per_row`, or out of room.
  HWY_INLINE bool take_rows(Rows<const uint8_t> rows, size_t outliers_per_row) {
    const size_t count = count_, runs = runs_, capacity = reinterpret_cast<Outlier*>(totals_) - outliers_ - 1;
    const Ints centres = splat_byte(centre_), full = hn::Set(kI32, static_cast<int32_t>(runs)),
               last = hn::Set(kI32, static_cast<int32_t>(quads_ - 2 * runs));
    Outlier* outlier = outliers_;
    for (size_t row = 0; row < count; ++row) {
      const Outlier* const limit = outliers_ + std::min((row + 3) * outliers_per_row, capacity);
      std::byte* strand = strands_ + (row == 0 ? count - 1 : row - 1) * kStrandBytes;
      for (size_t first = 0; first < runs; first += kLanes, strand += count * kStrandBytes) {
        // The last third may be two quads short. Their place is the centre's, which cancels whatever it is
        // multiplied by: here, the panel's scales and biases.
        Ints quads[kRunQuads];
        repeat<kRunQuads>([&](size_t third) ENC8_INLINED {
          const auto inside = hn::Iota(kI32, first) < (third < 2 ? full : last);
          quads[third] = hn::IfThenElse(inside, load_quads(rows[row] + 4 * (third * runs + first)), centres);
          store_quads(quads[third], strand + third * kVectorBytes);
        });
        for (uint32_t found = find_outliers(quads, centres); found != 0; found &= found - 1, ++outlier) {
          if (outlier == limit) return false;
          const size_t place = std::countr_zero(found);
          outlier->row = static_cast<uint16_t>(row);
          outlier->quad = static_cast<uint16_t>(place / kLanes * runs + first + place % kLanes);
          std::memcpy(&outlier->bytes, strand + 4 * place, 4);
          std::memset(strand + 4 * place, centre_, 4);
        }
      }
    }
    outlier->row = static_cast<uint16_t>(count);  // ends the list
    std::fill_n(totals_, count * kLine, std::byte{0});
    return true;
  }

  // A run's weights stay in registers while all rows pass by. They leave no room for the totals.
  //
  // A row's sums wait until the next row's turn to join their total, which is why the strands start with the
  // second row. On Zen 3 that is 4% faster than an addition that has to wait for them. The loop takes two
  // rows at a time, since with one its speed varies by as much with its address.
  HWY_NOINLINE void add_runs(const std::byte* weights, uintptr_t ahead) const {
    const Shorts ones = opaque(hn::Set(kI16, 1));
    const Ints centres = splat_byte(centre_);
    const size_t count = count_, runs = runs_;
    const std::byte* const strands = strands_;
    std::byte *const totals = totals_, *const end = totals + count * kLine;
    Ints waiting[kVectors] = {hn::Zero(kI32), hn::Zero(kI32)};
    const auto add_waiting = [&](std::byte* total) ENC8_INLINED {
      along_line([&](size_t v) ENC8_INLINED { waiting[v] = opaque(waiting[v] + load_line(total, 0, v)); });
      along_line([&](size_t v) ENC8_INLINED { store_quads(waiting[v], total + v * kVectorBytes); });
    };
    for (size_t run = 0; run < runs; ++run, weights += kLine, ahead += kRunQuads * kLine) {
      Ints w[kRunQuads][kVectors];
      Shorts surplus[kVectors];  // the centre times the weights
      repeat<kRunQuads>([&](size_t third) ENC8_INLINED {
        prefetch(ahead + third * kLine);
        along_line([&](size_t v) ENC8_INLINED {
          w[third][v] = opaque(load_line(weights + third * runs * kLine, 0, v));
          const Shorts pairs = multiply_pairs(centres, w[third][v]);
          surplus[v] = opaque(third == 0 ? pairs : pairs + surplus[v]);
        });
      });

      const std::byte* quads = strands + run / kLanes * count * kStrandBytes + run % kLanes * 4;
      std::byte* total = totals;
      const auto add_row = [&]() ENC8_INLINED {
        Shorts pairs[kRunQuads][kVectors], sums[kVectors];
        repeat<kRunQuads>([&](size_t third) ENC8_INLINED {
          if (third == 2) add_waiting(total);
          const Ints bytes = splat_quad(quads + third * kVectorBytes);
          along_line([&](size_t v)
                         ENC8_INLINED { pairs[third][v] = opaque(multiply_pairs(bytes, w[third][v])); });
        });
        repeat<kRunQuads>([&](size_t third) ENC8_INLINED {
          along_line([&](size_t v) ENC8_INLINED {
            sums[v] = opaque(third == 0 ? pairs[0][v] - surplus[v] : sums[v] + pairs[third][v]);
          });
        });
        along_line([&](size_t v)
                       ENC8_INLINED { waiting[v] = opaque(hn::WidenMulPairwiseAdd(kI32, sums[v], ones)); });
        quads += kStrandBytes;
        return (total += kLine) != end;
      };
      while (add_row() && add_row()) {  // NOLINT(misc-redundant-expression): each call moves on by a row
      }
    }
    add_waiting(totals);
  }

  // Adds the outliers, moves the sums from the centre to each row's zero point, and dequantizes them. It
  // clears the totals for the next panel.
  HWY_NOINLINE void finish(const std::byte* weights, const RowScale* row_scales, Rows<float> out) const {
    const TilePanel panel = {weights, weights + quads_ * kLine};
    Ints negated_sums[kVectors];
    Floats scales[kVectors], biases[kVectors];
    along_line([&](size_t v) ENC8_INLINED {
      negated_sums[v] = load_line(panel.negated_sums(), 0, v);
      scales[v] = load(panel.scales() + v * kLanes);
      biases[v] = load(panel.scales() + kFilePacking.nr + v * kLanes);
    });
    const Ints centre = hn::Set(kI32, centre_), centres = splat_byte(centre_);
    const Outlier* outlier = outliers_;
    std::byte* total = totals_;
    for (size_t row = 0, count = count_; row < count; ++row, total += kLine) {
      const Ints offset = hn::Set(kI32, row_scales[row].zero_point) - centre;
      const float scale = row_scales[row].scale;
      Ints sums[kVectors];
      along_line([&](size_t v) ENC8_INLINED {
        sums[v] = opaque(load_line(total, 0, v) + negated_sums[v] * offset);
        store_quads(hn::Zero(kI32), total + v * kVectorBytes);
      });
      for (; outlier->row == row; ++outlier) {
        const Ints bytes = splat_quad(&outlier->bytes);
        along_line([&](size_t v) ENC8_INLINED {
          const Ints w = opaque(load_line(weights + outlier->quad * kLine, 0, v));
          const Shorts pairs = multiply_pairs(bytes, w) - multiply_pairs(centres, w);
          sums[v] += hn::WidenMulPairwiseAdd(kI32, pairs, hn::Set(kI16, 1));
        });
      }
      along_line([&](size_t v) ENC8_INLINED {
        store(dequantize_sums(sums[v], scale, scales[v], biases[v]), out[row] + v * kLanes);
      });
    }
  }

 private:
  size_t count_, quads_, runs_;
  uint8_t centre_;      // Any gives the same sums, but one near the zero points gives the fewest outliers.
  Outlier* outliers_;   // by row
  std::byte* totals_;   // a line of int32 for each row
  std::byte* strands_;  // every row's first, then every row's second, and so on
};

}  // namespace

// Each run's surplus is worked out once for all rows, and each row is copied once for all outputs, so there
// must be enough of both. With few inputs, a short last third wastes too much, and many outliers use the gain
// up as well. The figures are about where tiles draw level on Zen 3.
bool multiply_in_runs(const GemmJob& job) {
  constexpr size_t kLeastRows = 8, kLeastOutputs = 128, kLeastInputs = 128, kInputsPerOutlier = 56;
  const size_t outputs = job.matrix.outputs, inputs = job.matrix.inputs;
  if (job.count < kLeastRows || outputs < kLeastOutputs || inputs < kLeastInputs) return false;

  RunProduct product(job);
  if (!product.take_rows(job.rows.bytes, inputs / kInputsPerOutlier)) return false;
  const size_t panel_bytes = kFilePacking.panel_bytes(inputs);
  const std::byte* weights = job.matrix.panels + kLine;
  for (size_t done = 0; done < outputs; done += kFilePacking.nr, weights += panel_bytes) {
    product.add_runs(weights, reinterpret_cast<uintptr_t>(weights) + panel_bytes);
    product.finish(weights, job.rows.scales, job.out.from(0, done));
  }
  return true;
}

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
