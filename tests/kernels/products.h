#pragma once

// Integer products, worked out plainly and by a kernel.

#include <cstdint>
#include <vector>

#include "kernel_sets.h"

namespace enc8::testing {

struct Problem {
  static constexpr float kUnwritten = 0.25f;

  detail::PlainMatrix matrix() const { return {weights.data(), nullptr, nullptr, outputs, inputs}; }

  // With scales of 1, a kernel's floats are its int32 sums, rounded once.
  std::vector<float> exact() const {
    std::vector<float> sums;
    for (size_t row = 0; row < rows; ++row) {
      for (size_t output = 0; output < outputs; ++output) {
        int64_t sum = 0;
        for (size_t i = 0; i < inputs; ++i)
          sum += int64_t{bytes[row * inputs + i] - zero_points[row]} * weights[output * inputs + i];
        sums.push_back(static_cast<float>(sum));
      }
    }
    return sums;
  }

  // Every buffer is as tight as the contract allows, and ends at an unmapped page.
  std::vector<float> multiply(const detail::GemmKernel& kernel, const detail::PackedMatrix& packed,
                              float row_scale = 1) const {
    const size_t in_stride = detail::row_stride<uint8_t>(inputs),
                 out_stride = detail::row_stride<float>(outputs);
    const Guarded<uint8_t> in(rows * in_stride);
    const Guarded<detail::RowScale> scales(rows);
    const Guarded<float> out(std::vector(rows * out_stride, kUnwritten));
    const Guarded<std::byte> spare(kernel.spare_bytes(rows, inputs), 64);
    const int shift = kernel.signed_rows ? 128 : 0;
    for (size_t row = 0; row < rows; ++row) {
      scales[row] = {terms.empty() ? zero_points[row] - shift : terms[row], row_scale};
      for (size_t i = 0; i < inputs; ++i) in[row * in_stride + i] = bytes[row * inputs + i] ^ shift;
    }
    detail::multiply(
        kernel,
        {{{in.data(), in_stride}, scales.data()}, rows, packed, {out.data(), out_stride}, spare.data()});

    std::vector<float> results;
    for (size_t row = 0; row < rows; ++row)
      std::copy_n(&out[row * out_stride], outputs, std::back_inserter(results));
    return results;
  }

  size_t rows, outputs, inputs;
  std::vector<uint8_t> bytes;
  std::vector<uint8_t> zero_points;
  std::vector<int8_t> weights;
  std::vector<int32_t> terms = {};  // of paired rows
};

// Sizes around those of every tile, quad and block.
inline constexpr size_t kAwkwardSizes[] = {1,  2,  3,   4,   5,   6,   7,   8,   9,   10,
                                           12, 13, 15,  16,  17,  20,  31,  32,  33,  63,
                                           64, 65, 127, 128, 129, 140, 191, 192, 197, 1025};

}  // namespace enc8::testing
