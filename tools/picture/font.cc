#include "picture/font.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

namespace enc8::tools {
namespace {

constexpr char kFirst = '!', kLast = '~';
constexpr float kLetterGap = 3.2F, kSpaceWidth = 5;

// A point is two hexadecimal digits, x and y. Capitals span y = 0 to b, small letters 3 to b, and descenders
// reach e. A line joins each point to the one before; after ~ come a corner and the end of the arc that
// rounds it. A space lifts the pen.
// clang-format off
constexpr std::string_view kGlyphs[] = {
    /* ! */ "0007 0b0b", /* " */ "0003 3033", /* # */ "311b 715b 0484 0888",
    /* $ */ "63~6131~0103~0536~6668~6a3a~0a08 303c", /* % */ "20~4042~4424~0402~0020 77~9799~9b7b~5b59~5777 801b",
    /* & */ "8b23~0030~6243~0608~0b3b~7b86", /* ' */ "0003", /* ( */ "30~0307~0b3e", /* ) */ "00~3337~3b0e",
    /* * */ "3036 0165 6105", /* + */ "3339 0666", /* , */ "1b0d", /* - */ "0747", /* . */ "0b0b", /* / */ "500c",
    /* 0 */ "30~606467~6b3b~0b0704~0030", /* 1 */ "02303b", /* 2 */ "03~0030~6063~65460b6b",
    /* 3 */ "02~1030~6063~6535~6568~6b3b~1b09", /* 4 */ "5b500878", /* 5 */ "601005~1434~646768~6b3b~1b09",
    /* 6 */ "5040~000608~0b3b~6b68~6434~0408", /* 7 */ "00602b", /* 8 */ "35~0503~0030~6063~6535~0508~0b3b~6b68~6535",
    /* 9 */ "1b2b~6b6563~6030~0003~0737~6763", /* : */ "0404 0b0b", /* ; */ "1414 1b0d", /* < */ "630669",
    /* = */ "0464 0868", /* > */ "036609", /* ? */ "02~0030~6063~6445~3637 3b3b",
    /* @ */ "74~3437~3959~7976 7478~7999~b9b5~b060~0006~0c6c8c",
    /* A */ "0b408b 1878", /* B */ "45050040~7073~7545~7578~7b4b0b05", /* C */ "82~7050~000506~0b5b~7b89",
    /* D */ "0030~808586~8b3b0b00", /* E */ "60000b6b 0555", /* F */ "60000b 0555",
    /* G */ "82~7050~000506~0b5b~8b888656", /* H */ "000b 707b 0575", /* I */ "0040 202b 0b4b",
    /* J */ "5058~5b2b~0b09", /* K */ "000b 7007 257b", /* L */ "000b6b", /* M */ "0b0059a0ab", /* N */ "0b007b70",
    /* O */ "40~808586~8b4b~0b0605~0040", /* P */ "0b0040~7073~764606", /* Q */ "40~808586~8b4b~0b0605~0040 588c",
    /* R */ "0b0040~7073~764606 467b", /* S */ "72~604030~0003~053545~7678~7b4b3b~1b09", /* T */ "0080 404b",
    /* U */ "0007~0b3b4b~7b7770", /* V */ "004b80", /* W */ "003b619bc0", /* X */ "007b 700b", /* Y */ "004680 464b",
    /* Z */ "00700b7b", /* [ */ "30000e3e", /* \ */ "005c", /* ] */ "00303e0e", /* ^ */ "043064", /* _ */ "0d7d",
    /* ` */ "0022",
    /* a */ "14~2333~63666b 6737~0709~0b3b~5b69", /* b */ "000b 07~0333~6367~6b3b~0b07", /* c */ "64~5333~0307~0b3b~5b6a",
    /* d */ "606b 67~6333~0307~0b3b~6b67", /* e */ "0767~6333~0307~0b3b~5b6a", /* f */ "5040~20222b 0454",
    /* g */ "636b~6e3e~1e0d 67~6333~0307~0a3a~6a67", /* h */ "000b 07~0333~63666b", /* i */ "0000 040b",
    /* j */ "2020 242c~2e0e", /* k */ "000b 5308 276b", /* l */ "0009~0b2b", /* m */ "030b 06~0333~53565b 56~5383~a3a6ab",
    /* n */ "030b 07~0333~63666b", /* o */ "33~6367~6b3b~0b07~0333", /* p */ "030e 07~0333~6367~6b3b~0b07",
    /* q */ "636e 67~6333~0307~0b3b~6b67", /* r */ "030b 07~0343", /* s */ "64~5333~0305~0737~6769~6b3b~1b0a",
    /* t */ "2129~2b4b5b 0353", /* u */ "0308~0b3b~6b67 636b", /* v */ "033b63", /* w */ "032b548ba3",
    /* x */ "036b 630b", /* y */ "033b 633b~2e0e", /* z */ "03630b6b",
    /* { */ "40~202225~2707~27292c~2e4e", /* | */ "000e", /* } */ "00~202225~2747~27292c~2e0e",
    /* ~ */ "07~1536~5765"};
// clang-format on
static_assert(std::size(kGlyphs) == kLast - kFirst + 1);

Point take_point(std::string_view& path, float left) {
  const auto digit = [](char c) { return static_cast<float>(c <= '9' ? c - '0' : c - 'a' + 10); };
  const Point point = {left + digit(path[0]), digit(path[1])};
  path.remove_prefix(2);
  return point;
}

// A quarter of the ellipse that touches the two lines through `corner`.
void add_arc(std::vector<Point>& stroke, Point corner, Point end) {
  constexpr int kSteps = 8;
  const Point start = stroke.back();
  for (int step = 1; step <= kSteps; ++step) {
    const float angle = std::numbers::pi_v<float> / 2 * static_cast<float>(step) / kSteps;
    const float to_start = 1 - std::sin(angle), to_end = 1 - std::cos(angle);
    stroke.push_back({corner.x + to_start * (start.x - corner.x) + to_end * (end.x - corner.x),
                      corner.y + to_start * (start.y - corner.y) + to_end * (end.y - corner.y)});
  }
}

void add_glyph(std::string_view path, Lettering& line) {
  const float left = line.strokes.empty() ? 0 : line.width + kLetterGap;
  line.strokes.emplace_back();
  while (!path.empty()) {
    if (path[0] == ' ') {
      path.remove_prefix(1);
      line.strokes.emplace_back();
    }
    std::vector<Point>& stroke = line.strokes.back();
    if (path[0] == '~') {
      path.remove_prefix(1);
      const Point corner = take_point(path, left);
      add_arc(stroke, corner, take_point(path, left));
    } else {
      stroke.push_back(take_point(path, left));
    }
    line.width = std::max(line.width, stroke.back().x);
  }
}

}  // namespace

bool font_has(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= kLast; });
}

Lettering letter(std::string_view text) {
  Lettering line;
  for (const char c : text) {
    if (c == ' ') {
      line.width += kSpaceWidth;
    } else {
      add_glyph(kGlyphs[c - kFirst], line);
    }
  }
  return line;
}

}  // namespace enc8::tools
