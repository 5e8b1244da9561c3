#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "enc8/model.h"
#include "enc8/status.h"

namespace enc8 {

// A model's WordPiece tokenizer. It reads the vocabulary in place, so the model's bytes must outlive it.
// Immutable: any number of threads may share it. No call allocates.
class Tokenizer {
 public:
  // Fails with Code::kUnsupported for a model that has no tokenizer.
  static Result<Tokenizer> open(const Model& model);

  // Longer texts are truncated to this many ids, special tokens included.
  size_t max_tokens() const;
  int32_t padding_id() const;

  // Writes the ids of UTF-8 `text` and returns their number. `ids` shorter than max_tokens() truncates
  // sooner. Reading stops once the ids are full; up to there, bytes that are not UTF-8 are an error.
  Result<size_t> encode(std::string_view text, std::span<int32_t> ids) const;

  // The same for a pair of texts. `types` is empty, or as long as `ids`. The longer text is truncated first,
  // and to learn which that is, both may be read as far as the shorter goes.
  Result<size_t> encode_pair(std::string_view first, std::string_view second, std::span<int32_t> ids,
                             std::span<int32_t> types) const;

 private:
  explicit Tokenizer(const void* table) : table_(table) {}

  const void* table_;
};

}  // namespace enc8
