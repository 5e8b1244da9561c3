// utf8proc has Unicode 15.1. Hugging Face takes categories from Unicode 8, normalization from 9 and case from
// 17, and a model's ids depend on that. The constants here undo the differences, which were found by asking
// both about every code point.

#include "text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace enc8::text {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

// The marks, punctuation and format characters in these ranges were not such in Unicode 8.
constexpr Range kNewerCategories[] = {
    {0x061D, 0x061D},   {0x07FD, 0x07FD},   {0x0890, 0x08E2},   {0x09FD, 0x09FE},   {0x0A76, 0x0A76},
    {0x0AFA, 0x0AFF},   {0x0B55, 0x0B55},   {0x0C04, 0x0C3C},   {0x0C77, 0x0C77},   {0x0C84, 0x0C84},
    {0x0D00, 0x0D00},   {0x0D3B, 0x0D3C},   {0x0D81, 0x0D81},   {0x0EBA, 0x0EBA},   {0x0ECE, 0x0ECE},
    {0x180F, 0x1886},   {0x1ABF, 0x1ACE},   {0x1B7D, 0x1B7E},   {0x1DF6, 0x1DFB},   {0x2E43, 0x2E5D},
    {0xA82C, 0xA82C},   {0xA8C5, 0xA8C5},   {0xA8FF, 0xA8FF},   {0xA9BD, 0xA9BD},   {0x10D24, 0x10F89},
    {0x11070, 0x11074}, {0x110C2, 0x110CD}, {0x111CF, 0x111CF}, {0x1123E, 0x11241}, {0x1133B, 0x1133B},
    {0x11438, 0x1145E}, {0x11660, 0x1166C}, {0x116B9, 0x116B9}, {0x1182F, 0x11FFF}, {0x12FF1, 0x13455},
    {0x16E97, 0x16F4F}, {0x16FE2, 0x16FE4}, {0x1CF00, 0x1CF46}, {0x1E000, 0x1E4EF}, {0x1E944, 0x1E95F}};

// No character in these ranges had a combining class in Unicode 9.
constexpr Range kNewerClasses[] = {
    {0x07FD, 0x07FD},   {0x0898, 0x08D3},   {0x09FE, 0x09FE},   {0x0C3C, 0x0C3C},   {0x0D3B, 0x0D3C},
    {0x0EBA, 0x0EBA},   {0x1715, 0x1715},   {0x1ABF, 0x1ACE},   {0x1DF6, 0x1DFA},   {0xA82C, 0xA82C},
    {0x10D24, 0x10F85}, {0x11070, 0x11070}, {0x1133B, 0x1133B}, {0x1145E, 0x1145E}, {0x11839, 0x11A99},
    {0x11D42, 0x11F42}, {0x16FF0, 0x16FF1}, {0x1E08F, 0x1E4EF}};

constexpr char32_t kNewerComposite = 0x11938;

// Capitals that utf8proc does not know yet, and the small letter of each range's first.
struct Capitals {
  Range range;
  char32_t small;
};
constexpr Capitals kNewerCapitals[] = {{{0x1C89, 0x1C89}, 0x1C8A},    {{0xA7CB, 0xA7CB}, 0x0264},
                                       {{0xA7CC, 0xA7CC}, 0xA7CD},    {{0xA7CE, 0xA7CE}, 0xA7CF},
                                       {{0xA7D2, 0xA7D2}, 0xA7D3},    {{0xA7D4, 0xA7D4}, 0xA7D5},
                                       {{0xA7DA, 0xA7DA}, 0xA7DB},    {{0xA7DC, 0xA7DC}, 0x019B},
                                       {{0x10D50, 0x10D65}, 0x10D70}, {{0x16EA0, 0x16EB8}, 0x16EBB}};

// Extension E begins at U+2B820, but Hugging Face leaves out its first 256.
constexpr Range kIdeographs[] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                 {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                 {0x2F800, 0x2FA1F}};

// BERT counts symbols such as $ and + too.
constexpr Range kAsciiPunctuation[] = {{'!', '/'}, {':', '@'}, {'[', '`'}, {'{', '~'}};

// The ranges ascend, and most text lies below the first, so a linear search is the quick one.
bool contains(std::span<const Range> ranges, char32_t c) {
  for (const Range& range : ranges) {
    if (c <= range.last) return c >= range.first;
  }
  return false;
}

const utf8proc_property_t& properties(char32_t c) { return *utf8proc_get_property(static_cast<int32_t>(c)); }

int category(char32_t c) {
  if (c == 0x166D || c == 0x111C9) return UTF8PROC_CATEGORY_PO;  // since made a symbol and a mark
  if (c == 0x1734) return UTF8PROC_CATEGORY_MN;                  // since made a spacing mark
  return contains(kNewerCategories, c) ? int{UTF8PROC_CATEGORY_CN} : properties(c).category;
}

}  // namespace

Symbol Utf8Cursor::next() {
  if (offset_ == text_.size()) return {Symbol::kEnd};
  if (const auto byte = static_cast<unsigned char>(text_[offset_]); byte < 0x80) {
    ++offset_;
    return {Symbol::kCharacter, byte};
  }
  const auto available = static_cast<utf8proc_ssize_t>(std::min(text_.size() - offset_, kMaxUtf8Bytes));
  int32_t c = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text_.data() + offset_), available, &c);
  if (length < 0) return {Symbol::kInvalid, offset_};
  offset_ += length;
  return {Symbol::kCharacter, static_cast<size_t>(c)};
}

size_t write_utf8(char32_t c, char* bytes) {
  return utf8proc_encode_char(static_cast<int32_t>(c), reinterpret_cast<uint8_t*>(bytes));
}

bool is_space(char32_t c) {
  if ((c >= '\t' && c <= '\r') || c == 0x85) return true;
  const int kind = category(c);
  return kind == UTF8PROC_CATEGORY_ZS || kind == UTF8PROC_CATEGORY_ZL || kind == UTF8PROC_CATEGORY_ZP;
}

bool is_discarded(char32_t c) {
  if (c == '\t' || c == '\n' || c == '\r') return false;
  const int kind = category(c);
  return kind == UTF8PROC_CATEGORY_CC || kind == UTF8PROC_CATEGORY_CF || kind == UTF8PROC_CATEGORY_CO ||
         c == 0xFFFD;
}

bool is_ideograph(char32_t c) { return contains(kIdeographs, c); }

bool is_punctuation(char32_t c) {
  if (c < 0x80) return contains(kAsciiPunctuation, c);
  const int kind = category(c);
  return kind >= UTF8PROC_CATEGORY_PC && kind <= UTF8PROC_CATEGORY_PO;
}

bool is_accent(char32_t c) { return category(c) == UTF8PROC_CATEGORY_MN; }

int combining_class(char32_t c) { return contains(kNewerClasses, c) ? 0 : properties(c).combining_class; }

size_t decompose(char32_t c, std::span<char32_t, kMaxDecomposition> parts) {
  std::array<int32_t, kMaxDecomposition> found{static_cast<int32_t>(c)};
  const size_t count =
      c == kNewerComposite
          ? 1
          : utf8proc_decompose_char(found[0], found.data(), kMaxDecomposition, UTF8PROC_DECOMPOSE, nullptr);
  std::copy(found.begin(), found.end(), parts.begin());
  return count;
}

char32_t to_lower(char32_t c) {
  if (c < 0x80) return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  for (const auto& [range, small] : kNewerCapitals) {
    if (c < range.first) break;
    if (c <= range.last) return small + (c - range.first);
  }
  return utf8proc_tolower(static_cast<int32_t>(c));
}

}  // namespace enc8::text
