#include "picture/draw.h"

#include <algorithm>
#include <catch_amalgamated.hpp>
#include <set>

#include "picture/font.h"
#include "picture/jpeg_writer.h"

namespace enc8::tools {
namespace {

constexpr uint8_t kGrey = 100;

Picture drawn(Extent extent, const std::vector<Annotation>& annotations) {
  Picture picture(extent);
  std::ranges::fill(picture.values, kGrey);
  annotate(picture, annotations);
  return picture;
}

bool is_untouched(const Picture& picture, size_t x, size_t y) {
  return std::count(picture.pixel(y, x), picture.pixel(y, x) + 3, kGrey) == 3;
}

size_t count_ink(const Picture& picture) {
  size_t count = 0;
  for (size_t i = 0; i < picture.values.size(); i += 3) {
    count += std::max({picture.values[i], picture.values[i + 1], picture.values[i + 2]}) < kGrey;
  }
  return count;
}

TEST_CASE("A box is outlined at its edges, with a tag above it") {
  const Picture picture = drawn({120, 160}, {{{30, 40, 130, 100}, "cat 99%", 0}});
  for (const auto& [x, y] : {std::pair{30, 70}, {129, 70}, {120, 40}, {80, 99}, {31, 38}})
    CHECK_FALSE(is_untouched(picture, x, y));
  for (const auto& [x, y] : {std::pair{29, 70}, {130, 70}, {120, 39}, {80, 100}, {80, 70}})
    CHECK(is_untouched(picture, x, y));
}

TEST_CASE("A box that passes the picture's edges is outlined along them") {
  const Picture picture = drawn({120, 160}, {{{-9, -9, 170, 130}, "", 0}});
  for (const auto& [x, y] : {std::pair{0, 70}, {159, 70}, {80, 0}, {80, 119}})
    CHECK_FALSE(is_untouched(picture, x, y));
}

TEST_CASE("Tags stay whole at the picture's edges, and give way to each other") {
  const auto ink = [](const std::vector<Annotation>& annotations) {
    return static_cast<double>(count_ink(drawn({120, 160}, annotations)));
  };
  const Annotation middle = {{30, 40, 130, 100}, "cat 99%", 0};
  const double whole = ink({middle});
  CHECK(whole > 50);
  for (const Box& box : {Box{-9, -9, 170, 130}, Box{155, 115, 160, 120}, Box{160, 0, 160, 0}}) {
    CHECK(ink({{box, middle.text, 0}}) == Catch::Approx(whole).epsilon(0.05));
  }
  CHECK(ink({middle, middle, middle}) == Catch::Approx(3 * whole).epsilon(0.05));
}

TEST_CASE("Letters grow with the picture") {
  const std::vector<Annotation> label = {{{0, 0, 100, 100}, "table", 1}};
  CHECK(count_ink(drawn({1000, 1200}, label)) > 3 * count_ink(drawn({500, 600}, label)));
}

TEST_CASE("Each printable ASCII character has a shape of its own") {
  std::set<std::vector<uint8_t>> shapes;
  for (char c = ' '; c <= '~'; ++c) {
    REQUIRE(font_has({&c, 1}));
    CHECK(shapes.insert(drawn({20, 24}, {{{}, std::string(1, c), 0}}).values).second);
  }
  CHECK_FALSE(font_has("é"));
  CHECK_FALSE(font_has("a\tb"));
}

TEST_CASE("A JPEG file holds the picture and the comment") {
  const Picture picture = drawn({50, 70}, {{{10, 20, 60, 45}, "a", 3}});
  const std::string file = encode_jpeg(picture, "hello");
  CHECK(file.substr(kJpegCommentOffset, 5) == "hello");
  const Picture decoded = decode_picture(std::as_bytes(std::span(file)), "it");
  REQUIRE(decoded.extent == picture.extent);
  size_t error = 0;
  for (size_t i = 0; i < picture.values.size(); ++i)
    error += static_cast<size_t>(std::abs(decoded.values[i] - picture.values[i]));
  CHECK(error < 3 * picture.values.size());
}

}  // namespace
}  // namespace enc8::tools
