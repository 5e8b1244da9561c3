#include "image/preparation.h"

#include <algorithm>

#include "base/fail.h"

namespace enc8::detail {
namespace {

constexpr size_t kBandRows = 64;
constexpr size_t kLevels = 256;

// The part of an axis that a centred crop keeps.
struct Overlap {
  size_t from, to, length;
};

Overlap centre(size_t found, size_t wanted, bool at_even) {
  if (found >= wanted)
    return {(found - wanted) / 2 + (at_even && (found - wanted) % 4 == 3 ? 1 : 0), 0, wanted};
  return {0, (wanted - found + 1) / 2, found};
}

}  // namespace

Preparer::Preparer(MemoryPlan& plan, const Preparation& steps)
    : steps_(steps),
      resizer_(plan, steps.output.width),
      band_(plan.padded_rows<uint8_t>(kBandRows, 3 * steps.output.width)),
      levels_{plan.array<float>(kLevels, 3), kLevels} {
  for (size_t channel = 0; levels_.first && channel < 3; ++channel) {
    for (size_t level = 0; level < kLevels; ++level) {
      const auto rescaled = static_cast<float>(static_cast<double>(level) * steps.rescale);
      levels_[channel][level] = (rescaled - steps.mean[channel]) / steps.deviation[channel];
    }
  }
}

Result<ImageSize> Preparer::resized_size(ImageSize photo) const {
  ImageSize size = steps_.resized.width != 0 ? steps_.resized : photo;
  if (steps_.shortest_side != 0) {
    const size_t shortest = std::min(photo.width, photo.height);
    size = {photo.width * steps_.shortest_side / shortest, photo.height * steps_.shortest_side / shortest};
  }
  if (std::max(size.width, size.height) > Image::kMaxSide) {
    return fail(Code::kOverLimit,
                "the image is too narrow: resized, it would pass the limit of {} pixels a side",
                Image::kMaxSide);
  }
  if (!steps_.crop && size != steps_.output) {
    return fail(Code::kBadShape,
                "the image is {} x {} pixels, but the model takes {} x {} and its do_resize is false",
                size.width, size.height, steps_.output.width, steps_.output.height);
  }
  return size;
}

Status Preparer::prepare(const Image& image, std::span<float> pixels) const {
  const auto [width, height] = steps_.output;
  ENC8_TRY(check_image(image));
  if (pixels.size() != 3 * height * width) {
    return fail(Code::kBadShape, "pixels has {} values; expected 3 x {} x {}", pixels.size(), height, width);
  }
  const Result<ImageSize> size = resized_size({image.width, image.height});
  ENC8_TRY(size.status());

  const auto plane = [&](size_t channel) {
    return Rows<float>{&pixels[channel * pixels.size() / 3], steps_.output.width};
  };
  for (size_t channel = 0; channel < 3; ++channel)
    std::fill_n(plane(channel).first, height * width, levels_[channel][0]);

  const Overlap across = centre(size->width, width, steps_.crop_at_even),
                down = centre(size->height, height, steps_.crop_at_even);
  for (size_t top = 0; top < down.length; top += kBandRows) {
    const size_t rows = std::min(kBandRows, down.length - top);
    resizer_.resize(image, *size, steps_.filter, {across.from, down.from + top, across.length, rows}, band_);
    for (size_t channel = 0; channel < 3; ++channel) {
      const Rows<float> out = plane(channel).from(down.to + top, across.to);
      for (size_t y = 0; y < rows; ++y) {
        for (size_t x = 0; x < across.length; ++x) out[y][x] = levels_[channel][band_[y][3 * x + channel]];
      }
    }
  }
  return {};
}

}  // namespace enc8::detail
