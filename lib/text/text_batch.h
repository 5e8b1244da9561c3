#pragma once

#include <cstddef>
#include <cstdint>

#include "enc8/encoder.h"
#include "enc8/texts.h"
#include "enc8/tokenizer.h"

namespace enc8::text {

// The ids, token types and attention mask of one run, gathered a text at a time.
class TextBatch {
 public:
  // For limits that a Session accepts, with `tokens` filled in.
  static size_t bytes_needed(const Limits& limits);

  // `memory` has bytes_needed(limits), aligned for int32_t. `typed` says that the model takes token types.
  TextBatch(const Tokenizer& tokenizer, const Limits& limits, bool typed, std::byte* memory);

  size_t size() const { return size_; }
  bool full() const;
  void clear() { size_ = tokens_ = 0; }

  // Adds text or pair `index` to a batch that is not full.
  Status add(const Texts& texts, size_t index, const TextOptions& options);

  // Pads the texts to the longest. Nothing may be added after this, until clear().
  Inputs pad();

 private:
  Tokenizer tokenizer_;
  Limits limits_;
  bool typed_;

  // Until pad() closes the gaps, rows are limits_.tokens apart.
  int32_t* ids_;
  int32_t* types_;
  uint32_t* lengths_;
  uint8_t* kept_;
  size_t size_ = 0;
  size_t tokens_ = 0;  // of all the texts
};

}  // namespace enc8::text
