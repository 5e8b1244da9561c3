#include "image/resize.h"

#include <zlib.h>

#include <catch_amalgamated.hpp>
#include <string>

#include "image/noise.h"
#include "io/json.h"
#include "support/data.h"

namespace enc8::detail {
namespace {

using Bytes = std::vector<uint8_t>;
using Catch::Matchers::ContainsSubstring;

ImageSize size_of(const nlohmann::json& pair) { return {pair[0].get<size_t>(), pair[1].get<size_t>()}; }

nlohmann::json expectations(const char* name) { return tools::read_json(data_path("resized.json")).at(name); }

size_t scratch_bytes(size_t side) {
  MemoryPlan counting;
  static_cast<void>(Resizer(counting, side));
  return counting.bytes_needed();
}

Bytes resized(const Image& image, ImageSize to, Filter filter, Region region) {
  REQUIRE(check_image(image).ok());
  std::vector<std::byte> scratch(scratch_bytes(to.width), std::byte{0xA5});
  MemoryPlan plan(scratch);
  Bytes rgb(3 * region.width * region.height);
  Resizer(plan, to.width).resize(image, to, filter, region, {rgb.data(), 3 * region.width});
  return rgb;
}

Bytes resized(const Image& image, ImageSize to, Filter filter) {
  return resized(image, to, filter, {0, 0, to.width, to.height});
}

TEST_CASE("Every filter gives Pillow's bytes") {
  for (const nlohmann::json& expected : expectations("resized")) {
    const ImageSize from = size_of(expected["from"]);
    const Bytes pixels = testing::noise(from.width, from.height);
    for (int filter = 0; filter < 6; ++filter) {
      CAPTURE(expected.dump(), filter);
      const Bytes rgb = resized({pixels, from.width, from.height}, size_of(expected["to"]), Filter{filter});
      CHECK(crc32_z(0, rgb.data(), rgb.size()) == expected["crc32"][filter].get<uint32_t>());
    }
  }
}

TEST_CASE("A region has the bytes of the whole") {
  const ImageSize from = GENERATE(ImageSize{90, 70}, ImageSize{41, 50}, ImageSize{20, 9}, ImageSize{3, 400});
  const Filter filter = GENERATE(Filter::kNearest, Filter::kBicubic);
  const ImageSize to{41, 50};
  const Bytes pixels = testing::noise(from.width, from.height);
  const Image image{pixels, from.width, from.height};
  const Bytes whole = resized(image, to, filter);
  for (const Region region : {Region{0, 17, 41, 33}, Region{5, 3, 19, 17}, Region{40, 49, 1, 1}}) {
    Bytes expected;
    for (size_t y = region.top; y < region.top + region.height; ++y) {
      const uint8_t* row = &whole[3 * (y * to.width + region.left)];
      expected.insert(expected.end(), row, row + 3 * region.width);
    }
    CHECK(resized(image, to, filter, region) == expected);
  }
}

TEST_CASE("Every pixel format and stride gives the bytes of plain RGB") {
  const auto [format, channels] = GENERATE(table<PixelFormat, std::string>({{PixelFormat::kRgb, "012"},
                                                                            {PixelFormat::kBgr, "210"},
                                                                            {PixelFormat::kRgba, "012a"},
                                                                            {PixelFormat::kBgra, "210a"},
                                                                            {PixelFormat::kGrey, "0"}}));
  const ImageSize from = GENERATE(ImageSize{50, 35}, ImageSize{23, 29}, ImageSize{2, 300});
  Bytes rgb = testing::noise(from.width, from.height);
  for (size_t i = 0; format == PixelFormat::kGrey && i < rgb.size(); ++i) rgb[i] = rgb[i - i % 3];

  const size_t stride = from.width * channels.size() + 5;
  Bytes pixels(stride * from.height - 5, 0x77);
  for (size_t i = 0; i < from.width * from.height; ++i) {
    uint8_t* pixel = &pixels[i / from.width * stride + i % from.width * channels.size()];
    for (size_t c = 0; c < channels.size() && channels[c] != 'a'; ++c)
      pixel[c] = rgb[3 * i + channels[c] - '0'];
  }
  CHECK(resized({pixels, from.width, from.height, format, stride}, {23, 29}, Filter::kBilinear) ==
        resized({rgb, from.width, from.height}, {23, 29}, Filter::kBilinear));
}

TEST_CASE("The scratch is small for any size") { CHECK(scratch_bytes(Image::kMaxSide) < 320'000); }

TEST_CASE("A photo gets the size that DetrImageProcessor gives it") {
  for (const nlohmann::json& expected : expectations("fitted")) {
    CAPTURE(expected.dump());
    CHECK(fit_sides(size_of(expected["from"]), expected["sides"][0], expected["sides"][1]) ==
          size_of(expected["to"]));
  }
}

TEST_CASE("An image that does not describe its bytes is refused") {
  const Bytes pixels(100);
  const auto message = [](const Image& image) { return std::string(check_image(image).message()); };
  CHECK(check_image({pixels, 5, 5, PixelFormat::kRgba}).ok());
  CHECK(check_image({pixels, 10, 2, PixelFormat::kRgb, 70}).ok());
  CHECK_THAT(message({pixels, 10, 2, PixelFormat::kRgb, 71}),
             ContainsSubstring("needs 101 bytes, but has 100"));
  CHECK_THAT(message({pixels, 10, 2, PixelFormat::kRgb, 10}), ContainsSubstring("stride is 10 bytes"));
  CHECK_THAT(message({pixels, 1, 3, PixelFormat::kGrey, SIZE_MAX / 2 + 1}), ContainsSubstring("but has 100"));
  CHECK_THAT(message({pixels, 0, 2}), ContainsSubstring("empty"));
  CHECK_THAT(message({pixels, 1, Image::kMaxSide + 1}), ContainsSubstring("limit is 32768"));
  CHECK_THAT(message({pixels, 1, 1, PixelFormat{9}}), ContainsSubstring("9 is not a pixel format"));
}

}  // namespace
}  // namespace enc8::detail
