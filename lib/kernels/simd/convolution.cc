#include "kernels/convolution.h"

#include "kernels/simd/vectors.h"
#include "kernels/targets.h"

HWY_BEFORE_NAMESPACE();
namespace enc8::detail::ENC8_TARGET {
namespace {

// Reads values, in units of their pixel's scale.
class PixelReader {
 public:
  HWY_INLINE explicit PixelReader(PixelCode code) : code_(code) {}

  // Only the narrowest targets have products that take signed bytes, and only the widest has paired rows.
  HWY_INLINE Floats operator()(const uint8_t* from) const {
    constexpr hn::Rebind<uint8_t, hn::ScalableTag<float>> kNarrow;
    auto bytes = hn::LoadU(kNarrow, from);
    if constexpr (kLanes <= 4) bytes = bytes ^ hn::Set(kNarrow, code_.flip);
    Ints values = hn::PromoteTo(kI32, bytes);
    if constexpr (HWY_TARGET == HWY_AVX3)
      values = (values ^ hn::Set(kI32, code_.flip)) & hn::Set(kI32, code_.mask);
    return hn::ConvertTo(kF32, values);
  }

 private:
  PixelCode code_;
};

// Calls body(channel) for each vector of a pixel.
template <class Body>
HWY_INLINE void along_channels(size_t channels, const Body& body) {
  for (size_t i = 0; i < channels; i += 4 * kLanes) {
    ENC8_UNROLL
    for (size_t n = 0; n < 4; ++n) body(i + n * kLanes);
  }
}

void load_pixel(Pixel pixel, PixelCode code, size_t channels, float* out) {
  const PixelReader read(code);
  along_channels(channels,
                 [&](size_t i) HWY_ATTR { store(read(pixel.bytes + i) * splat(pixel.scale), out + i); });
}

void add_pixels(const ByteRows& pixels, PixelCode code, size_t count, size_t channels, Rows<float> sums) {
  const PixelReader read(code);
  for (size_t row = 0; row < count; ++row) {
    const uint8_t* const bytes = pixels.bytes[row];
    const Floats scale = splat(pixels.scales[row].scale);
    float* const x = sums[row];
    along_channels(channels,
                   [&](size_t i) HWY_ATTR { store(hn::MulAdd(read(bytes + i), scale, load(x + i)), x + i); });
  }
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
HWY_FLATTEN void winograd_input(const std::array<Pixel, kWinogradPoints>& window, PixelCode code,
                                size_t channels, Rows<float> out) {
  const PixelReader reader(code);
  for (size_t i = 0; i < channels; i += kLanes) {
    const auto across = [&](size_t row, Floats(&v)[4]) HWY_ATTR {
      const auto read = [&](size_t n) HWY_ATTR { return reader(window[4 * row + n].bytes + i); };
      const auto scale = [&](size_t n) HWY_ATTR { return splat(window[4 * row + n].scale); };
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
void winograd_output(Rows<const float> products, const std::array<float*, kWinogradOutputs>& out,
                     size_t first_channel) {
  float *const top_left = out[0] + first_channel, *const top_right = out[1] + first_channel;
  float *const bottom_left = out[2] + first_channel, *const bottom_right = out[3] + first_channel;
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

const ConvolutionKernels kConvolution = {load_pixel, add_pixels, maximum, winograd_input, winograd_output};

}  // namespace enc8::detail::ENC8_TARGET
HWY_AFTER_NAMESPACE();
