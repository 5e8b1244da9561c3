#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace enc8 {

// One byte for each channel, in this order. Alpha is not read, since cameras leave anything there.
enum class PixelFormat { kRgb, kBgr, kRgba, kBgra, kGrey };

// A view of the caller's pixels, row by row from the top.
struct Image {
  static constexpr size_t kMaxSide = 32768;

  std::span<const uint8_t> pixels = {};
  size_t width = 0;
  size_t height = 0;
  PixelFormat format = PixelFormat::kRgb;
  size_t stride = 0;  // bytes from one row to the next; 0 if there are none between them
};

}  // namespace enc8
