#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "enc8/arena.h"
#include "enc8/model.h"
#include "enc8/status.h"

namespace enc8 {

namespace detail {
class Preparer;
}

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

// Turns an image into the input of a model of pixels, such as ViT. It resizes, crops, rescales and normalizes
// as the checkpoint's preprocessor_config.json says, to the values that transformers gets through Pillow.
// This is a handle, for one call at a time, valid as long as the arena's buffer is.
class ImageProcessor {
 public:
  // Exactly what `create` takes from its arena. It does not depend on the images.
  static Result<size_t> bytes_needed(const Model& model);

  // Copies all that it needs. Fails with Code::kUnsupported if the file does not say how to prepare an image,
  // as none of format 1 does.
  static Result<ImageProcessor> create(const Model& model, Arena& arena);

  // Writes one sample of Inputs::src: 3 x Config::image_height x Config::image_width floats.
  Status prepare(const Image& image, std::span<float> pixels);

 private:
  explicit ImageProcessor(const detail::Preparer* preparer) : preparer_(preparer) {}

  const detail::Preparer* preparer_;
};

}  // namespace enc8
