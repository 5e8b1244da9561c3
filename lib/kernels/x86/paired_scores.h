#pragma once

// Attention's scores from 7-bit queries and keys, for AVX-512 with VNNI. As in dense/x86_winograd.cc,
// Winograd's identity moves work to the pipes that only add. Of each four steps, the first two go through it:
//
//   k0 q0 + k1 q1 = (k0 + 128 + q1) (k1 + q0) - (k0 + 128) k1 - (q1 + 128) q0
//
// The last two products are the key's term and the query's. Keys are stored plus 128, and so is q0, which
// makes the second factor a signed byte.

#include "kernels/simd/strips.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {

// Minus the term of each key of a vector, which has a row of quads for each step.
HWY_INLINE Ints negated_key_terms(Rows<const int8_t> quads, size_t steps) {
  Ints terms = hn::Zero(kI32);
  for (size_t step = 0; step < steps; step += 4)
    add_dot(terms, load_quads(quads[step]), load_quads(quads[step + 1]) ^ splat_byte(128));
  return hn::Neg(terms);
}

// In the place of Columns::prepare.
HWY_INLINE void pair_queries(const Columns& queries, size_t v, size_t steps) {
  const Ints bias = splat_byte(128);
  Ints terms = hn::Zero(kI32), plain = hn::Zero(kI32);
  for (size_t step = 0; step < steps; step += 4) {
    const auto quads = [&](size_t n) HWY_ATTR { return load_quads(queries.quads.at(step + n, v)); };
    add_dot(terms, quads(1) ^ bias, quads(0));
    add_dot(plain, bias, add_bytes(quads(2), quads(3)));
    store_quads(quads(0) ^ bias, queries.quads.at(step, v));
  }
  store_quads(hn::Neg(terms + plain), queries.starts.at(0, v));
}

// The sums of kStripRows keys with every vector of queries, over a multiple of four steps.
template <size_t kVectors>
class PairedStrip {
 public:
  HWY_INLINE PairedStrip(Cells keys, const int32_t* negated_terms, Columns queries, size_t steps) {
    ENC8_UNROLL
    for (size_t n = 0; n < kStripRows * kVectors; ++n)
      sums_[n / kVectors][n % kVectors] =
          load_quads(queries.starts.at(0, n % kVectors)) + hn::Set(kI32, negated_terms[n / kVectors]);
    size_t step = 0;
    do {
      Ints q[kVectors][4];
      ENC8_UNROLL
      for (size_t n = 0; n < 4 * kVectors; ++n)
        q[n / 4][n % 4] = load_quads(queries.quads.at(step + n % 4, n / 4));
      ENC8_UNROLL
      for (size_t row = 0; row < kStripRows; ++row) {
        const auto quad = [&](size_t n) HWY_ATTR { return splat_quad(keys.from(step).quad(row, n)); };
        const Ints k[4] = {quad(0), quad(1), quad(2), quad(3)};
        ENC8_UNROLL
        for (size_t v = 0; v < kVectors; ++v) add_three_quads(sums_[row][v], k, q[v]);
        ENC8_UNROLL
        for (size_t v = 0; v < kVectors; ++v) add_dot(sums_[row][v], k[3], q[v][3]);
      }
    } while ((step += 4) < steps);
  }

  HWY_INLINE Ints sums(size_t row, size_t v) const { return sums_[row][v]; }

 private:
  Ints sums_[kStripRows][kVectors];
};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
