#include <zlib.h>

#include "io/json.h"
#include "io/limits.h"
#include "io/scratch.h"
#include "picture/picture.h"
#include "support/data.h"

namespace enc8::tools {
namespace {

using namespace std::string_literals;

const std::filesystem::path kImages = data_path("images");

std::string fixture(const std::string& name) { return testing::contents_of(kImages / name); }
Picture decode(std::string_view file) { return decode_picture(std::as_bytes(std::span(file)), "the file"); }

// Overwrites the bytes that start `distance` after the first `landmark`.
std::string patched(std::string file, std::string_view landmark, size_t distance, std::string_view bytes) {
  return file.replace(file.find(landmark) + distance, bytes.size(), bytes);
}

TEST_CASE("Pictures have exactly Pillow's pixels, upright and on white") {
  const nlohmann::json pictures = read_json(kImages / "decoded.json");
  REQUIRE(!pictures.empty());
  for (const auto& item : pictures.items()) {
    DYNAMIC_SECTION(item.key()) {
      const nlohmann::json& expected = item.value();
      if (expected.contains("refusal")) {
        CHECK_REFUSED(read_picture(kImages / item.key()), expected["refusal"].get<std::string>());
        CHECK_REFUSED(read_picture(kImages / item.key()), item.key());
        continue;
      }
      const Picture picture = read_picture(kImages / item.key());
      CHECK(picture.extent.height == expected["height"].get<size_t>());
      CHECK(picture.extent.width == expected["width"].get<size_t>());
      CHECK(crc32_z(0, picture.values.data(), picture.values.size()) == expected["crc32"].get<uint32_t>());
    }
  }
}

TEST_CASE("A file cut at any length is refused, or has all its pixels") {
  const std::string name =
      GENERATE("baseline.jpg", "progressive.jpg", "p.png", "interlaced.png", "lossy.webp", "lossless.webp",
               "local_palette.gif", "rgb.bmp", "rle8.bmp");
  const std::string file = fixture(name);
  const Picture whole = decode(file);
  size_t refusals = 0;
  for (size_t size = 0; size < file.size(); ++size) {
    CAPTURE(name, size);
    try {
      const Picture picture = decode(std::string_view(file).substr(0, size));
      CHECK(picture.values == whole.values);
    } catch (const Error&) {
      ++refusals;
    }
  }
  CHECK(refusals > 0);
}

TEST_CASE("A header that claims too many pixels is refused") {
  CHECK_REFUSED(decode(fixture("huge.png")), "is 16000 x 16000 pixels; the limits");
  CHECK_REFUSED(decode(fixture("wide.png")), "is 2000000 x 1 pixels; the limits");
  CHECK_REFUSED(decode(patched(fixture("baseline.jpg"), "\xff\xc0", 5, "\x20\x01\x20\x00"s)),
                "is 8192 x 8193");
  CHECK_REFUSED(decode(patched(fixture("animated.webp"), "VP8X", 12, "\x00\x80\x00\x00\x00\x00"s)),
                "is 32769 x 1");
  CHECK_REFUSED(decode(patched(fixture("p.gif"), "GIF", 6, "\xff\xff\xff\xff")), "is 65535 x 65535");
  CHECK_REFUSED(decode(patched(fixture("rgb.bmp"), "BM", 18, "\xff\xff\xff\xff\0\0\0\x80"s)),
                "is 4294967295 x 2147483648");
  CHECK_REFUSED(decode(patched(fixture("rgb.bmp"), "BM", 18, "\0\0\0\0"s)), "no pixels");
}

TEST_CASE("A JPEG file may have scans up to the limit") {
  const std::string file = fixture("progressive.jpg");  // libjpeg writes ten scans
  const size_t last_scan = file.rfind("\xff\xda");
  const auto with_scans = [&](size_t count) {
    const std::string scan = file.substr(last_scan, file.size() - 2 - last_scan);
    return file.substr(0, last_scan) + testing::repeat(scan, count - 9) + "\xff\xd9";
  };
  CHECK(decode(with_scans(kMaxJpegScans)).extent == decode(file).extent);
  CHECK_REFUSED(decode(with_scans(kMaxJpegScans + 1)), "limit of 100 scans");
}

TEST_CASE("A PNG file whose text inflates past the limit is refused") {
  const std::string file = fixture("long_text.png");  // it has one chunk of a mebibyte of text
  const size_t start = file.find("zTXt") - 4;
  const size_t end = file.find("IDAT") - 4;
  const std::string texts =
      testing::repeat(file.substr(start, end - start), (kMaxPngMetadataBytes >> 20) + 1);
  const size_t place = GENERATE_COPY(start, file.find("IEND") - 4);
  CHECK_REFUSED(decode(std::string(file).insert(place, texts)), "metadata takes more than the limit");
}

TEST_CASE("What a decoder cannot get right is refused by name") {
  CHECK_REFUSED(decode(patched(fixture("rgb.bmp"), "BM", 30, "\4")), "BMP compression 4");
  CHECK_REFUSED(decode(fixture("long_trns.png")), "tRNS");
}

}  // namespace
}  // namespace enc8::tools
