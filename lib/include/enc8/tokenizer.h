#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "enc8/model.h"
#include "enc8/status.h"

namespace enc8 {

namespace text {
struct Table;
}

// A token, and the bytes of the text that it stands for. Tokens that share a character each cover all of it.
struct Token {
  int32_t id = 0;
  bool starts_word = false;  // Hugging Face's word_ids() goes up here
  size_t start = 0;
  size_t end = 0;
};

struct TextOptions {
  // Cut a text or pair that has too many tokens. Otherwise it fails with Code::kOverLimit, since an answer
  // about the start of a text looks just like an answer about all of it.
  bool truncate = false;
};

struct DecodeOptions {
  // Write special tokens such as [CLS], <pad> and <unk> too.
  bool keep_special = false;
};

// A model's tokenizer: WordPiece, byte-level BPE or Unigram. It reads the vocabulary in place, so the model's
// bytes must outlive it. Immutable: any number of threads may share it. No call allocates.
class Tokenizer {
 public:
  // Fails with Code::kUnsupported for a model that has no tokenizer.
  static Result<Tokenizer> open(const Model& model);

  // The most ids that a text or a pair may have, special tokens included. It can be below Config::max_tokens.
  size_t max_tokens() const;
  int32_t padding_id() const;

  // Writes the ids of UTF-8 `text` and returns their number. The limit is max_tokens(), or the size of `ids`
  // if that is less. Reading stops at the limit; up to there, bytes that are not UTF-8 are an error.
  Result<size_t> encode(std::string_view text, std::span<int32_t> ids, const TextOptions& options = {}) const;

  // The same for a pair of texts. `types` is empty, or as long as `ids`; it gets zeros if the checkpoint's
  // tokenizer passes no token types. The longer text is truncated first, and to learn which that is, both
  // may be read as far as the shorter goes.
  Result<size_t> encode_pair(std::string_view first, std::string_view second, std::span<int32_t> ids,
                             std::span<int32_t> types, const TextOptions& options = {}) const;

  // Writes the tokens of a text of any length with their offsets, and returns their number. Unlike encode(),
  // it adds no special tokens, and its only limit is the size of `tokens`.
  Result<size_t> tokenize(std::string_view text, std::span<Token> tokens,
                          const TextOptions& options = {}) const;
  // How many tokens that takes.
  Result<size_t> count_tokens(std::string_view text) const;

  // Writes the UTF-8 text that the ids spell, without a NUL, and returns its size. What normalization changed
  // stays changed, and a broken character becomes U+FFFD. Fails with Code::kOverLimit if `text` is too short.
  Result<size_t> decode(std::span<const int32_t> ids, std::span<char> text,
                        const DecodeOptions& options = {}) const;
  // How many bytes that takes.
  Result<size_t> decoded_size(std::span<const int32_t> ids, const DecodeOptions& options = {}) const;

 private:
  friend struct text::Table;

  explicit Tokenizer(const void* table) : table_(table) {}

  const void* table_;
};

}  // namespace enc8
