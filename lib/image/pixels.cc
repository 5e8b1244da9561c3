#include "image/pixels.h"

#include <cstring>

#include "base/fail.h"
#include "base/sizes.h"

namespace enc8::detail {

Status check_image(const Image& image) {
  const size_t pixel_bytes = layout_of(image.format).bytes;
  if (pixel_bytes == 0) {
    return fail(Code::kBadArgument, "{} is not a pixel format", static_cast<int>(image.format));
  }
  if (image.width == 0 || image.height == 0) {
    return fail(Code::kBadShape, "the image is empty: {} x {} pixels", image.width, image.height);
  }
  if (image.width > Image::kMaxSide || image.height > Image::kMaxSide) {
    return fail(Code::kOverLimit, "the image is {} x {} pixels, and the limit is {} a side", image.width,
                image.height, Image::kMaxSide);
  }
  const size_t row_bytes = image.width * pixel_bytes;
  const size_t stride = rows_of(image).stride;
  if (stride < row_bytes) {
    return fail(Code::kBadShape, "the image's stride is {} bytes, but a row of {} pixels has {}", stride,
                image.width, row_bytes);
  }
  const size_t needed = saturating_add(saturating_multiply(stride, image.height - 1), row_bytes);
  if (image.pixels.data() == nullptr || image.pixels.size() < needed) {
    return fail(Code::kBadShape, "an image of {} x {} pixels with a stride of {} needs {} bytes, but has {}",
                image.width, image.height, stride, needed, image.pixels.data() ? image.pixels.size() : 0);
  }
  return {};
}

void copy_as_rgb(const uint8_t* pixels, PixelFormat format, size_t count, uint8_t* rgb) {
  if (format == PixelFormat::kRgb) {
    std::memcpy(rgb, pixels, 3 * count);
    return;
  }
  const PixelLayout layout = layout_of(format);
  for (size_t x = 0; x < count; ++x, pixels += layout.bytes) {
    for (const size_t channel : layout.rgb) *rgb++ = pixels[channel];
  }
}

}  // namespace enc8::detail
