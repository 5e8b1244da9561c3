// GIF, through stb_image. stb does not notice when a file is cut short, and differs from Pillow where the
// first frame does not match the screen. So the blocks up to that frame's end are walked here first.

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <memory>
#include <vector>

#include "io/error.h"
#include "picture/stored_picture.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_GIF
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#include <stb_image.h>

namespace enc8::tools {
namespace {

constexpr size_t kSignatureSize = 6;  // the screen's width and height follow it

struct FirstFrame {
  Extent screen;  // enlarged if the frame does not fit
  size_t left = 0;
  size_t top = 0;
  size_t right = 0;
  size_t bottom = 0;
  std::array<uint8_t, kRgbaChannels> surround{};  // the colour of the rest of the screen
  size_t end = 0;                                 // in the file
};

// The screen and each frame have a byte of flags that says whether a palette follows, and of how many
// colours.
Bytes take_palette(ByteReader& file, uint8_t flags) {
  return file.take((flags & 0x80) != 0 ? Picture::kChannels << ((flags & 7) + 1) : 0);
}

// Data comes in blocks that each start with their size, up to an empty one. Returns the first.
Bytes take_blocks(ByteReader& file) {
  const Bytes first = file.take(file.read<uint8_t>());
  for (Bytes block = first; !block.empty();) block = file.take(file.read<uint8_t>());
  return first;
}

// Passes the extensions before a frame, and returns whether they give it a transparent colour.
bool take_extensions(ByteReader& file) {
  constexpr uint8_t kGraphicControl = 0xf9;
  bool transparent = false;
  for (char introducer = file.read<char>(); introducer != ','; introducer = file.read<char>()) {
    if (introducer != '!') throw Error("it is damaged, or has no frame");
    const auto label = file.read<uint8_t>();
    const Bytes block = take_blocks(file);
    if (label == kGraphicControl && !block.empty()) transparent = (load<uint8_t>(block.data()) & 1) != 0;
  }
  return transparent;
}

FirstFrame find_first_frame(Bytes bytes) {
  ByteReader file(bytes, "it");
  file.take(kSignatureSize);
  const size_t width = file.read<uint16_t>();
  const size_t height = file.read<uint16_t>();
  const auto flags = file.read<uint8_t>();
  file.take(2);  // the background colour, which Pillow does not use, and the pixels' aspect ratio
  const Bytes global_palette = take_palette(file, flags);
  const bool transparent = take_extensions(file);

  FirstFrame frame;
  frame.left = file.read<uint16_t>();
  frame.top = file.read<uint16_t>();
  frame.right = frame.left + file.read<uint16_t>();
  frame.bottom = frame.top + file.read<uint16_t>();
  frame.screen = checked_extent(std::max(height, frame.bottom), std::max(width, frame.right));

  const Bytes local_palette = take_palette(file, file.read<uint8_t>());
  const Bytes palette = local_palette.empty() ? global_palette : local_palette;
  if (palette.empty()) throw Error("it has no palette");
  std::memcpy(frame.surround.data(), palette.data(), Picture::kChannels);
  frame.surround[3] = transparent ? 0 : kOpaque;

  file.take(1);  // the size of LZW's first codes
  take_blocks(file);
  frame.end = bytes.size() - file.rest().size();
  return frame;
}

}  // namespace

StoredPicture decode_gif(Bytes file) {
  const FirstFrame frame = find_first_frame(file);
  if (frame.end > INT_MAX) throw Error("its first frame is too large");

  std::vector<stbi_uc> copy(frame.end);
  std::memcpy(copy.data(), file.data(), copy.size());
  const uint16_t screen[] = {static_cast<uint16_t>(frame.screen.width),
                             static_cast<uint16_t>(frame.screen.height)};
  std::memcpy(&copy[kSignatureSize], screen, sizeof screen);

  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> rgba(
      stbi_load_from_memory(copy.data(), static_cast<int>(copy.size()), &width, &height, nullptr,
                            kRgbaChannels),
      stbi_image_free);
  if (!rgba) throw Error("its first frame is damaged");

  for (size_t y = 0; y < frame.screen.height; ++y) {
    for (size_t x = 0; x < frame.screen.width; ++x) {
      if (x >= frame.left && x < frame.right && y >= frame.top && y < frame.bottom) continue;
      std::ranges::copy(frame.surround, rgba.get() + (y * frame.screen.width + x) * kRgbaChannels);
    }
  }
  return {lay_on_white(frame.screen, rgba.get())};
}

}  // namespace enc8::tools
