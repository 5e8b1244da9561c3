// Pillow resizes each row, rounds to bytes, and then resizes each column. Here both passes are one operation,
// a weighted sum of lines of bytes: the horizontal pass takes 16 rows at a time and transposes them first.
// Each pass reads its lines from a small cache that makes them on demand, so no memory grows with the image.

#include "image/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "base/sizes.h"
#include "image/blocks.h"

namespace enc8::detail {
namespace {

constexpr size_t kMaxPixelBytes = 4;
constexpr size_t kMaxStripWidth = 512;
constexpr size_t kCachedColumns = 256;
constexpr size_t kCachedRows = 64;
constexpr size_t kWeightCapacity = Image::kMaxSide;  // one output may read a whole row

// Pillow shrinks the columns first if the image is more than this many times as high as wide.
constexpr size_t kTallRatio = 100;
constexpr size_t kRowBytes = 3 * kMaxStripWidth;
static_assert(Image::kMaxSide / kTallRatio * kMaxPixelBytes <= kRowBytes, "a tall image's row must fit");

// Holds kLines lines, which fill(first, to) makes in blocks of 16. A line stays while its neighbours are
// fetched.
template <size_t kLines, class Fill>
class LineCache {
 public:
  LineCache(Rows<uint8_t> memory, const Fill& fill) : memory_(memory), fill_(fill) { blocks_.fill(SIZE_MAX); }

  const uint8_t* operator[](size_t line) {
    const size_t block = line / kBlock, slot = block % blocks_.size();
    if (blocks_[slot] != block) [[unlikely]] {
      fill_(block * kBlock, memory_.from(slot * kBlock));
      blocks_[slot] = block;
    }
    return memory_[line % kLines];
  }

 private:
  Rows<uint8_t> memory_;
  const Fill& fill_;
  std::array<size_t, kLines / kBlock> blocks_;
};

}  // namespace

// As many columns of a region as have room for their weights, from its left edge on.
class Resizer::Strip {
 public:
  Strip(const Resizer& scratch, const Image& image, ImageSize to, Filter filter, Region rest)
      : scratch_(scratch),
        image_(image),
        layout_(layout_of(image.format)),
        to_(to),
        filter_(filter),
        region_(rest) {
    AxisFilter axis(filter, image.width, to.width, rest.left);
    const size_t widest = std::min(rest.width, scratch.strip_width_);
    size_t width = 0;
    for (size_t used = 0; width < widest && used + axis.taps().count <= kWeightCapacity; axis.advance()) {
      const Taps taps = scratch.column_taps_[width++] = axis.taps();
      for (size_t i = 0; i < taps.count; ++i) scratch.column_weights_[used++] = axis.weight(taps.first + i);
    }
    region_.width = width;
  }

  size_t width() const { return region_.width; }

  void resize_rows_first(Rows<uint8_t> rgb) const {
    const auto fill = [&](size_t first, Rows<uint8_t> to) {
      resize_rows(rows_of(image_).from(first), std::min(kBlock, image_.height - first), to);
    };
    resize_columns(fill, 3 * width(), [&](size_t y) { std::memcpy(rgb[y], result(y), 3 * width()); });
  }

  void resize_columns_first(Rows<uint8_t> rgb) const {
    const size_t row_bytes = image_.width * layout_.bytes;
    const auto fill = [&](size_t first, Rows<uint8_t> to) {
      for (size_t y = first; y < std::min(first + kBlock, image_.height); ++y) {
        std::memcpy(to[y - first], rows_of(image_)[y], row_bytes);
      }
    };
    resize_columns(fill, row_bytes, [&](size_t y) {
      const size_t rows = y % kBlock + 1;
      if (rows < kBlock && y + 1 < region_.height) return;
      const Rows<uint8_t> resized = scratch_.results_.from(kBlock);
      resize_rows(scratch_.results_, rows, resized);
      for (size_t i = 0; i < rows; ++i) std::memcpy(rgb[y + 1 - rows + i], resized[i], 3 * width());
    });
  }

 private:
  uint8_t* result(size_t y) const { return scratch_.results_[y % kBlock]; }

  // The vertical pass, over rows of `bytes` that `fill` makes. Calls done(y) when result(y) is ready.
  template <class Fill, class Done>
  void resize_columns(const Fill& fill, size_t bytes, const Done& done) const {
    LineCache<kCachedRows, Fill> rows(scratch_.rows_, fill);
    AxisFilter axis(filter_, image_.height, to_.height, region_.top);
    const auto term = [&](size_t input) { return Term{rows[input], axis.weight(input)}; };
    for (size_t y = 0; y < region_.height; ++y, axis.advance()) {
      weighted_sum(axis.taps(), term, round_up(bytes, kBlock), scratch_.sums_, result(y));
      done(y);
    }
  }

  // Makes 16 columns of up to 16 rows. A column has 16 bytes for each byte of a pixel.
  [[gnu::noinline]] void transpose_pixels(Rows<const uint8_t> from, size_t rows, size_t first,
                                          uint8_t* to) const {
    from = from.from(0, first * layout_.bytes);
    std::array<uint8_t, kBlock * kBlock * kMaxPixelBytes> edge;
    if (rows < kBlock || first + kBlock > image_.width) {
      const Rows<uint8_t> padded{edge.data(), kBlock * kMaxPixelBytes};
      const size_t bytes = std::min(kBlock, image_.width - first) * layout_.bytes;
      edge.fill(0);
      for (size_t y = 0; y < rows; ++y) std::memcpy(padded[y], from[y], bytes);
      from = padded;
    }
    for (size_t x = 0; x < kBlock * layout_.bytes; x += kBlock) {
      transpose_block([&](size_t y) { return from[y] + x; }, [&](size_t i) { return to + (x + i) * kBlock; });
    }
  }

  // The horizontal pass, from up to 16 rows in the image's format to 16 rows of RGB.
  [[gnu::noinline]] void resize_rows(Rows<const uint8_t> from, size_t rows, Rows<uint8_t> to) const {
    if (layout_.bytes == 1) {
      resize_rows_of<1>(from, rows, to);
    } else {
      resize_rows_of<3>(from, rows, to);
    }
  }

  template <size_t kChannels>
  void resize_rows_of(Rows<const uint8_t> from, size_t rows, Rows<uint8_t> to) const {
    const auto fill = [&](size_t first, Rows<uint8_t> lines) {
      transpose_pixels(from, rows, first, lines.first);
    };
    LineCache<kCachedColumns, decltype(fill)> columns({scratch_.columns_, kBlock * layout_.bytes}, fill);
    const int32_t* weights = scratch_.column_weights_;
    uint8_t resized[kBlock][kChannels * kBlock] = {};
    for (size_t left = 0; left < width(); left += kBlock) {
      for (size_t x = left; x < std::min(left + kBlock, width()); ++x) {
        const auto term = [&](size_t input) { return Term{columns[input], *weights++}; };
        int32_t sums[kChannels * kBlock];
        weighted_sum(scratch_.column_taps_[x], term, kChannels * kBlock, sums, resized[x - left]);
      }
      for (size_t x = 0; x < 3 * kBlock; x += kBlock) {
        transpose_block([&](size_t i) { return resized[(x + i) / 3] + layout_.rgb[(x + i) % 3] * kBlock; },
                        [&](size_t y) { return to[y] + 3 * left + x; });
      }
    }
  }

  const Resizer& scratch_;
  const Image& image_;
  PixelLayout layout_;
  ImageSize to_;
  Filter filter_;
  Region region_;
};

Resizer::Resizer(MemoryPlan& plan, size_t largest_output_side)
    : strip_width_(std::clamp<size_t>(largest_output_side, 1, kMaxStripWidth)),
      column_taps_(plan.array<Taps>(strip_width_)),
      column_weights_(plan.array<int32_t>(kWeightCapacity)),
      columns_(plan.array<uint8_t>(kBlock * kMaxPixelBytes, kCachedColumns)),
      rows_(plan.padded_rows<uint8_t>(kCachedRows, kRowBytes)),
      results_(plan.padded_rows<uint8_t>(2 * kBlock, kRowBytes)),
      sums_(plan.array<int32_t>(kRowBytes)) {}

void Resizer::resize(const Image& image, ImageSize to, Filter filter, Region region,
                     Rows<uint8_t> rgb) const {
  if (to == ImageSize{image.width, image.height}) {
    const auto from = rows_of(image).from(region.top, region.left * layout_of(image.format).bytes);
    for (size_t y = 0; y < region.height; ++y) copy_as_rgb(from[y], image.format, region.width, rgb[y]);
    return;
  }
  const bool columns_first = image.height > kTallRatio * image.width && to.height < image.height;
  while (region.width > 0) {
    const Strip strip(*this, image, to, filter, region);
    if (columns_first) {
      strip.resize_columns_first(rgb);
    } else {
      strip.resize_rows_first(rgb);
    }
    region.left += strip.width();
    region.width -= strip.width();
    rgb = rgb.from(0, 3 * strip.width());
  }
}

ImageSize fit_sides(ImageSize photo, size_t shortest, size_t longest) {
  const auto shorter = static_cast<double>(std::min(photo.width, photo.height));
  const auto longer = static_cast<double>(std::max(photo.width, photo.height));
  const auto cap = static_cast<double>(longest);
  auto exact = static_cast<double>(shortest);
  if (longer / shorter * exact > cap) exact = cap * shorter / longer;
  const double rounded = std::nearbyint(exact);  // ties go to the even side, as in Python
  if (rounded == shorter) return photo;
  const auto side = [](double length) { return static_cast<size_t>(std::max(length, 1.0)); };
  const size_t new_shorter = side(rounded), new_longer = side(exact * longer / shorter);
  return photo.width < photo.height ? ImageSize{new_shorter, new_longer} : ImageSize{new_longer, new_shorter};
}

}  // namespace enc8::detail
