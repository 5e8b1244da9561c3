#pragma once

#include <cstdint>
#include <span>

namespace enc8::tools {

// Rounds a row symmetrically to -127..127 and returns its scale.
float quantize_row(std::span<const float> row, std::span<int8_t> out);

// The same, but also keeps each pair 2i, 2i+1 to a sum of at most 128 in magnitude. Then x86's vpmaddubsw,
// which adds two products with bytes up to 255 in int16, cannot saturate.
float quantize_row_in_pairs(std::span<const float> row, std::span<int8_t> out);

// The same, but tries several scales, and clips peaks where that costs less than a finer scale gains.
float quantize_row_in_clipped_pairs(std::span<const float> row, std::span<int8_t> out);

// The same, but to the contract in kernels/seven_bits.h.
float quantize_row_to_seven_bits(std::span<const float> row, std::span<int8_t> out);

}  // namespace enc8::tools
