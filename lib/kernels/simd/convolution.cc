#include "kernels/convolution.h"

#include <cmath>

#include "kernels/simd/quantize.h"
#include "kernels/simd/vectors.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

// Only the dense kernels for AVX2 and later take unsigned bytes.
constexpr bool kMayBeSigned = kLanes <= 4;

// A pixel's values, in units of its scale.
class PixelReader {
 public:
  PixelReader() = default;
  HWY_INLINE explicit PixelReader(const Pixel& pixel)
      : bytes_(pixel.bytes), flip_(static_cast<uint8_t>(pixel.scale.zero_point)) {}

  HWY_INLINE Floats operator()(size_t channel) const {
    constexpr hn::Rebind<uint8_t, hn::ScalableTag<float>> kNarrow;
    auto bytes = hn::LoadU(kNarrow, bytes_ + channel);
    if constexpr (kMayBeSigned) bytes = bytes ^ hn::Set(kNarrow, flip_);
    return hn::ConvertTo(kF32, hn::PromoteTo(kI32, bytes));
  }

 private:
  const uint8_t* bytes_ = nullptr;
  uint8_t flip_ = 0;
};

// Calls body(channel, n) for each vector of a pixel, where n counts from 0 to 3 and again.
template <class Body>
HWY_INLINE void along_channels(size_t channels, const Body& body) {
  for (size_t i = 0; i < channels; i += 4 * kLanes) {
    ENC8_UNROLL
    for (size_t n = 0; n < 4; ++n) body(i + n * kLanes, n);
  }
}

void load_pixel(const Pixel& pixel, size_t channels, float* out) {
  const PixelReader read(pixel);
  const Floats scale = splat(pixel.scale.scale);
  along_channels(channels, [&](size_t i, size_t) HWY_ATTR { store(read(i) * scale, out + i); });
}

void add_pixel(const Pixel& pixel, size_t channels, float* sums) {
  const PixelReader read(pixel);
  const Floats scale = splat(pixel.scale.scale);
  along_channels(channels, [&](size_t i, size_t)
                               HWY_ATTR { store(hn::MulAdd(read(i), scale, load(sums + i)), sums + i); });
}

RowScale store_pixel(float* x, const Pixel* addend, size_t channels, bool to_signed, uint8_t* out) {
  Ints highest[4] = {hn::Zero(kI32), hn::Zero(kI32), hn::Zero(kI32), hn::Zero(kI32)};
  const auto note = [&](Floats v, size_t n)
                        HWY_ATTR { highest[n] = hn::Max(highest[n], hn::BitCast(kI32, v)); };
  if (addend) {
    const PixelReader read(*addend);
    const Floats scale = splat(addend->scale.scale);
    along_channels(channels, [&](size_t i, size_t n) HWY_ATTR {
      const Floats sum = hn::MulAdd(read(i), scale, load(x + i));
      store(sum, x + i);
      note(sum, n);
    });
  } else {
    along_channels(channels, [&](size_t i, size_t n) HWY_ATTR { note(load(x + i), n); });
  }
  const Ints all = hn::Max(hn::Max(highest[0], highest[1]), hn::Max(highest[2], highest[3]));
  const float range = largest_as_float(all) + kLeastRange;
  if (!std::isfinite(range)) return {};

  if (kMayBeSigned && to_signed) {
    write_bytes<true>(kI8, x, channels, 255 / range, -128, out);
    return {-128, range * (1.0f / 255)};
  }
  write_bytes<true>(kU8, x, channels, 255 / range, 0, out);
  return {0, range * (1.0f / 255)};
}

void maximum(std::span<const float* const> rows, size_t channels, float* out) {
  for (size_t i = 0; i < channels; i += 4 * kLanes) {
    Floats largest[4] = {splat(-kInf), splat(-kInf), splat(-kInf), splat(-kInf)};
    for (const float* row : rows) {
      ENC8_UNROLL
      for (size_t n = 0; n < 4; ++n) largest[n] = hn::Max(largest[n], load(row + i + n * kLanes));
    }
    ENC8_UNROLL
    for (size_t n = 0; n < 4; ++n) store(largest[n], out + i + n * kLanes);
  }
}

// Along each axis, (a, b, c, d) becomes (a - c, b + c, c - b, b - d). The rows are taken in an order that
// keeps at most three of them in registers.
void winograd_input(const std::array<Pixel, kWinogradPoints>& window, size_t channels, Rows<float> out) {
  PixelReader readers[kWinogradPoints];
  float scales[kWinogradPoints];
  ENC8_UNROLL
  for (size_t n = 0; n < kWinogradPoints; ++n)
    readers[n] = PixelReader(window[n]), scales[n] = window[n].scale.scale;

  for (size_t i = 0; i < channels; i += kLanes) {
    const auto across = [&](size_t row, Floats(&v)[4]) HWY_ATTR {
      const auto read = [&](size_t n) HWY_ATTR { return readers[4 * row + n](i); };
      const auto scale = [&](size_t n) HWY_ATTR { return splat(scales[4 * row + n]); };
      const Floats b = read(1) * scale(1), c = read(2) * scale(2);
      v[0] = hn::MulSub(read(0), scale(0), c);
      v[1] = b + c;
      v[2] = c - b;
      v[3] = hn::NegMulAdd(read(3), scale(3), b);
    };
    Floats b[4], c[4], outer[4];
    across(1, b);
    across(2, c);
    across(0, outer);
    ENC8_UNROLL
    for (size_t n = 0; n < 4; ++n) {
      store(outer[n] - c[n], out[n] + i);
      store(b[n] + c[n], out[4 + n] + i);
      store(c[n] - b[n], out[8 + n] + i);
    }
    across(3, outer);
    ENC8_UNROLL
    for (size_t n = 0; n < 4; ++n) store(b[n] - outer[n], out[12 + n] + i);
  }
}

// Along each axis, (a, b, c, d) becomes (a + b + c, b - c - d).
void winograd_output(Rows<const float> products, const std::array<float*, kWinogradOutputs>& out) {
  const auto [top_left, top_right, bottom_left, bottom_right] = out;
  for (size_t i = 0; i < kChannelGroup; i += kLanes) {
    Floats left[4], right[4];
    ENC8_UNROLL
    for (size_t row = 0; row < 4; ++row) {
      const Floats b = load(products[4 * row + 1] + i), c = load(products[4 * row + 2] + i);
      left[row] = load(products[4 * row] + i) + b + c;
      right[row] = b - c - load(products[4 * row + 3] + i);
    }
    store(left[0] + left[1] + left[2], top_left + i);
    store(right[0] + right[1] + right[2], top_right + i);
    store(left[1] - left[2] - left[3], bottom_left + i);
    store(right[1] - right[2] - right[3], bottom_right + i);
  }
}

}  // namespace

const ConvolutionKernels kConvolution = {load_pixel, add_pixel,      store_pixel,
                                         maximum,    winograd_input, winograd_output};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
