#include "picture/jpeg_writer.h"

#include "io/error.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb_image_write.h>

namespace enc8::tools {

std::string encode_jpeg(const Picture& picture, const std::string& comment) {
  constexpr int kQuality = 91;  // from here on stb keeps colour at full resolution, which thin lines need
  const auto append = [](void* file, void* bytes, int size) {
    static_cast<std::string*>(file)->append(static_cast<const char*>(bytes), static_cast<size_t>(size));
  };
  std::string file;
  if (stbi_write_jpg_to_func(append, &file, static_cast<int>(picture.extent.width),
                             static_cast<int>(picture.extent.height), Picture::kChannels,
                             picture.values.data(), kQuality) == 0) {
    throw Error("stb cannot encode the picture");
  }
  // The segment follows JFIF's, which must come first. Its length counts its own two bytes.
  const size_t length = comment.size() + 2;
  const std::string header = {'\xff', '\xfe', static_cast<char>(length >> 8), static_cast<char>(length)};
  file.insert(kJpegCommentOffset - header.size(), header + comment);
  return file;
}

}  // namespace enc8::tools
