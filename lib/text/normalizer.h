#pragma once

#include <string_view>
#include <variant>

#include "text/composer.h"
#include "text/decomposer.h"
#include "text/rewriter.h"
#include "text/source.h"

namespace enc8::text {

// The normalized characters of a text, with its verbatim tokens in their places.
class Normalizer {
 public:
  Normalizer(const Table& table, std::string_view text);

  Symbol next() { return edits_spaces_ ? next_with_spaces_edited() : read(text_); }

 private:
  using Cursor = std::variant<Source, Decomposer, Composer, Rewriter>;

  static Cursor cursor_for(const Table& table, std::string_view text);
  // std::visit would make an app link abort().
  static Symbol read(Cursor& cursor) {
    if (auto* source = std::get_if<Source>(&cursor)) return source->next();
    if (auto* decomposer = std::get_if<Decomposer>(&cursor)) return decomposer->next();
    if (auto* composer = std::get_if<Composer>(&cursor)) return composer->next();
    if (auto* rewriter = std::get_if<Rewriter>(&cursor)) return rewriter->next();
    return {};
  }

  Symbol next_with_spaces_edited();

  const Settings* settings_;
  Cursor text_;
  bool edits_spaces_;
  bool at_start_ = true;       // of the text, or of what follows a token
  bool spaces_inner_ = false;  // a character is known to follow this run of white space
};

}  // namespace enc8::text
