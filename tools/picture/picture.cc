#include "picture/picture.h"

#include <string_view>
#include <utility>

#include "io/error.h"
#include "io/escape.h"
#include "io/mapped_file.h"
#include "picture/orientation.h"
#include "picture/stored_picture.h"

namespace enc8::tools {
namespace {

StoredPicture decode_by_signature(Bytes file) {
  const std::string_view start = as_text(file);
  if (start.starts_with("\xff\xd8\xff")) return decode_jpeg(file);
  if (start.starts_with("\x89PNG\r\n\x1a\n")) return decode_png(file);
  if (start.starts_with("RIFF") && start.size() >= 12 && start.substr(8, 4) == "WEBP")
    return decode_webp(file);
  if (start.starts_with("GIF87a") || start.starts_with("GIF89a")) return decode_gif(file);
  if (start.starts_with("BM")) return decode_bmp(file);
  throw Error("it is not a JPEG, PNG, WebP, BMP or GIF image");
}

}  // namespace

Picture decode_picture(Bytes file, const std::string& name) {
  try {
    StoredPicture stored = decode_by_signature(file);
    return turn_upright(std::move(stored.picture), stored.metadata);
  } catch (const Error& error) {
    throw Error("cannot decode ", name, ": ", printable(error.what()));
  }
}

Picture read_picture(const std::filesystem::path& path) {
  return decode_picture(MappedFile(path).bytes(), quote(path.string()));
}

}  // namespace enc8::tools
