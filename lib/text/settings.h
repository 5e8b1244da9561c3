#pragma once

// What the converter and the tokenizer agree on. schema/tokenizers.fbs says what each setting means.

#include <cstddef>
#include <cstdint>

#include "text/frame.h"

namespace enc8::text {

// A word is read through a window of this many bytes, which is kept on the stack.
inline constexpr size_t kWindowBytes = 1024;
// In characters. WordPiece must see a word whole.
inline constexpr size_t kMaxWordLength = kWindowBytes / 4;
// Merging gets at least the rest of a window further each time.
inline constexpr size_t kMaxLookahead = 768;
// These bound the work at each place in a text, which keeps the time linear.
inline constexpr size_t kMaxAddedTokenBytes = 256;
inline constexpr size_t kMaxReplacementBytes = 256;
inline constexpr size_t kMaxUnigramBytes = 96;
// The longest grapheme cluster that a rule replaces.
inline constexpr size_t kMaxClusterBytes = 5;

// The rank of a piece that no merge makes.
inline constexpr uint32_t kNeverMerged = UINT32_MAX;
// What SentencePiece writes for a space.
inline constexpr char32_t kMetaspace = 0x2581;

enum class Kind : uint8_t { kWordPiece, kBytePairs, kUnigram };
enum class Normalization : uint8_t { kBert, kNone, kNfc, kNfkc, kRules };

struct Settings {
  Kind kind = Kind::kWordPiece;
  Frame frame;
  size_t max_tokens = 0;
  uint32_t unknown_id = 0;
  uint32_t padding_id = 0;

  bool lowercase = false;
  Normalization normalization = Normalization::kBert;
  bool isolate_ideographs = false;
  bool strip_accents = false;
  bool strip_left = false;
  bool strip_right = false;
  char32_t joined_spaces = 0;

  bool drop_spaces = false;
  bool add_prefix_space = false;
  bool trim_offsets = false;
  bool keep_first_space = false;

  size_t max_word_length = 0;
  size_t lookahead = 0;
  double unknown_score = 0;
};

}  // namespace enc8::text
