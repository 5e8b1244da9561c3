#include "io/picture.h"

#include <algorithm>
#include <climits>
#include <memory>

#include "io/bytes.h"
#include "io/error.h"
#include "io/escape.h"
#include "io/image_metadata.h"
#include "io/limits.h"
#include "io/mapped_file.h"
#include "io/stb.h"

namespace enc8::tools {
namespace {

Picture turn_upright(const uint8_t* stored, Extent extent, Orientation orientation) {
  Picture picture(orientation.transpose ? Extent{extent.width, extent.height} : extent);
  for (size_t y = 0; y < extent.height; ++y) {
    const size_t row = orientation.mirror_y ? extent.height - 1 - y : y;
    for (size_t x = 0; x < extent.width; ++x, stored += Picture::kChannels) {
      const size_t column = orientation.mirror_x ? extent.width - 1 - x : x;
      const size_t pixel = orientation.transpose ? column * extent.height + row : row * extent.width + column;
      std::copy_n(stored, Picture::kChannels, &picture.values[pixel * Picture::kChannels]);
    }
  }
  return picture;
}

}  // namespace

Picture read_picture(const std::filesystem::path& path) {
  const MappedFile file(path);
  if (file.bytes().size() > INT_MAX) throw Error(path, " is too large for an image");
  const Orientation orientation = inspect_image(ByteReader(file.bytes(), quote(path.string())));

  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.bytes().data());
  const auto size = static_cast<int>(file.bytes().size());
  int width = 0;
  int height = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, nullptr) == 0) {
    throw Error("cannot decode ", path, ": its header is damaged, or gives a huge size or an unusual coding");
  }
  const Extent extent{static_cast<size_t>(height), static_cast<size_t>(width)};
  const uint64_t pixels = uint64_t{extent.height} * extent.width;
  if (pixels > kMaxImagePixels || std::max(extent.height, extent.width) > kMaxImageSide) {
    throw Error(path, " is ", width, " x ", height, " pixels; the limits are ", kMaxImagePixels,
                " in all and ", kMaxImageSide, " a side");
  }

  // Buffers grow by doubling. They hold the compressed stream, or up to 8 bytes a pixel and a few a row.
  limit_stb_buffers(2 * std::max<uint64_t>(file.bytes().size(), 10 * pixels) + (1 << 16));
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> stored(
      stbi_load_from_memory(bytes, size, &width, &height, nullptr, Picture::kChannels), stbi_image_free);
  if (!stored) {
    const char* reason = stbi_failure_reason();
    throw Error("cannot decode ", path, ", which is damaged or unusually coded (",
                printable(reason != nullptr ? reason : "no reason given"), ")");
  }
  return turn_upright(stored.get(), {static_cast<size_t>(height), static_cast<size_t>(width)}, orientation);
}

}  // namespace enc8::tools
