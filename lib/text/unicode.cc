// utf8proc has Unicode 15.1. Hugging Face takes categories from Unicode 8, normalization from 9, the classes
// of regular expressions from 16, and case and grapheme clusters from 17, and a model's ids depend on that.
// The constants here undo the differences, which were found by asking both about every code point.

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

// No character in these ranges had a decomposition in Unicode 9.
constexpr Range kNewerDecompositions[] = {{0x32FF, 0x32FF},   {0xA7F2, 0xA7F4},   {0xAB69, 0xAB69},
                                          {0x10781, 0x107BA}, {0x11938, 0x11938}, {0x1E030, 0x1E06D},
                                          {0x1F16C, 0x1F16C}, {0x1FBF0, 0x1FBF9}};

// Letters and numbers that utf8proc does not know yet.
constexpr Range kNewerLetters[] = {
    {0x1C89, 0x1C8A},   {0xA7CB, 0xA7CD},   {0xA7DA, 0xA7DC},   {0x105C0, 0x105F3}, {0x10D4A, 0x10D65},
    {0x10D6F, 0x10D85}, {0x10EC2, 0x10EC4}, {0x11380, 0x11389}, {0x1138B, 0x1138B}, {0x1138E, 0x1138E},
    {0x11390, 0x113B5}, {0x113B7, 0x113B7}, {0x113D1, 0x113D1}, {0x113D3, 0x113D3}, {0x11BC0, 0x11BE0},
    {0x13460, 0x143FA}, {0x16100, 0x1611D}, {0x16D40, 0x16D6C}, {0x18CFF, 0x18CFF}, {0x1E5D0, 0x1E5ED},
    {0x1E5F0, 0x1E5F0}};
constexpr Range kNewerNumbers[] = {{0x10D40, 0x10D49}, {0x116D0, 0x116E3}, {0x11BF0, 0x11BF9},
                                   {0x16130, 0x16139}, {0x16D70, 0x16D79}, {0x1CCF0, 0x1CCF9},
                                   {0x1E5F1, 0x1E5FA}};

// Marks that it does not know yet, which go on a grapheme cluster.
constexpr Range kNewerMarks[] = {
    {0x0897, 0x0897},   {0x1ACF, 0x1ADD},   {0x1AE0, 0x1AEB},   {0x10D69, 0x10D6D}, {0x10EFA, 0x10EFC},
    {0x113B8, 0x113C0}, {0x113C2, 0x113C2}, {0x113C5, 0x113C5}, {0x113C7, 0x113CA}, {0x113CC, 0x113D0},
    {0x113D2, 0x113D2}, {0x113E1, 0x113E2}, {0x11B60, 0x11B67}, {0x11F5A, 0x11F5A}, {0x1611E, 0x1612F},
    {0x1E5EE, 0x1E5EF}, {0x1E6E3, 0x1E6E3}, {0x1E6E6, 0x1E6E6}, {0x1E6EE, 0x1E6EF}, {0x1E6F5, 0x1E6F5}};

// Nothing below this combines with what comes before it.
constexpr char32_t kFirstMark = 0x0300;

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

// A character that utf8proc clusters as Unicode 17 clusters `c`.
int32_t clustered_as(char32_t c) {
  if (c == 0x113D1) return 0x0600;  // since made to join what follows
  if (c == 0x11A3A) return 'a';     // since made not to
  return static_cast<int32_t>(
      properties(c).category == UTF8PROC_CATEGORY_CN && contains(kNewerMarks, c) ? kFirstMark : c);
}

}  // namespace

Symbol Utf8Cursor::next_not_ascii() {
  const size_t start = offset_;
  if (start == text_.size()) return {.kind = Symbol::kEnd, .start = start, .end = start};
  const auto available = static_cast<utf8proc_ssize_t>(std::min(text_.size() - start, kMaxUtf8Bytes));
  int32_t c = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text_.data() + start), available, &c);
  if (length < 0) return {.kind = Symbol::kInvalid, .start = start, .end = start};
  offset_ += length;
  return {.kind = Symbol::kCharacter, .value = static_cast<uint32_t>(c), .start = start, .end = offset_};
}

bool is_space(char32_t c) {
  if (c <= 0x85) return c == ' ' || (c >= '\t' && c <= '\r') || c == 0x85;
  const int kind = properties(c).category;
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

int combining_class(char32_t c) {
  if (c < kFirstMark) return 0;
  const int known = properties(c).combining_class;
  return known != 0 && contains(kNewerClasses, c) ? 0 : known;
}

CharacterClass character_class(char32_t c) {
  const int kind = properties(c).category;
  const bool unassigned = kind == UTF8PROC_CATEGORY_CN;
  if (unassigned ? contains(kNewerLetters, c) : kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO)
    return CharacterClass::kLetter;
  if (unassigned ? contains(kNewerNumbers, c) : kind >= UTF8PROC_CATEGORY_ND && kind <= UTF8PROC_CATEGORY_NO)
    return CharacterClass::kNumber;
  return is_space(c) ? CharacterClass::kSpace : CharacterClass::kOther;
}

bool ends_cluster(char32_t before, char32_t after, int32_t& state) {
  if (std::max(before, after) < kFirstMark) return before != '\r' || after != '\n';
  return utf8proc_grapheme_break_stateful(clustered_as(before), clustered_as(after), &state);
}

size_t decompose(char32_t c, bool compatibility, std::span<char32_t, kMaxDecomposition> parts) {
  parts[0] = c;
  if (contains(kNewerDecompositions, c)) return 1;
  std::array<int32_t, kMaxDecomposition> found;
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (compatibility ? UTF8PROC_COMPAT : 0));
  const size_t count =
      utf8proc_decompose_char(static_cast<int32_t>(c), found.data(), kMaxDecomposition, options, nullptr);
  std::copy_n(found.begin(), count, parts.begin());
  return count;
}

std::optional<char32_t> compose(char32_t first, char32_t second) {
  if (second < kFirstMark) return {};
  std::array<int32_t, 2> pair = {static_cast<int32_t>(first), static_cast<int32_t>(second)};
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  if (utf8proc_normalize_utf32(pair.data(), 2, options) != 1) return {};
  // utf8proc lets a Hangul syllable swallow the vowel U+11A7.
  const auto composite = static_cast<char32_t>(pair[0]);
  if (composite == first || contains(kNewerDecompositions, composite)) return {};
  return composite;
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
