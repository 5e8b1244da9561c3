#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "text/source.h"

namespace enc8::text {

// Normalization by SentencePiece's rules, which Hugging Face calls "precompiled".
class Rewriter {
 public:
  Rewriter(const Table& table, std::string_view text) : table_(&table), text_(Source(table, text)) {}

  Symbol next();

 private:
  // A cursor that knows where grapheme clusters end.
  class Clusters {
   public:
    explicit Clusters(const Source& text) : text_(text), ahead_(text_.next()) {}

    Symbol next();
    // Whether the next character belongs to the same cluster as the last.
    bool inside() const { return inside_; }

   private:
    Source text_;
    Symbol ahead_;
    int32_t state_ = 0;
    bool inside_ = false;
  };

  bool replace_cluster();
  bool replace(size_t count);

  const Table* table_;
  Clusters text_;
  // The characters that are being replaced. Each lends its offsets to one of the replacement's, and the last
  // to all the rest.
  std::array<Symbol, kMaxClusterBytes> originals_;
  size_t original_count_ = 0;
  Utf8Cursor replacement_{std::string_view()};
  size_t given_ = 0;
  bool replacing_ = false;
};

}  // namespace enc8::text
