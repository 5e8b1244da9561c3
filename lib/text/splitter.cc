#include "text/splitter.h"

#include <utility>

namespace enc8::text {
namespace {

bool is_visible(const Symbol& symbol) { return symbol.is_character() && !is_space(symbol.character()); }

}  // namespace

Splitter::Splitter(const Table& table, std::string_view text)
    : settings_(&table),
      text_(table, table.normalized_tokens, Normalizer(table, text)),
      ahead_{text_.next(), text_.next()} {}

Symbol Splitter::next() {
  const Kind kind = settings_->kind;
  if (kind == Kind::kWordPiece || settings_->drop_spaces) {
    for (; is_space(ahead_[0]); take()) in_word_ = false;
  }
  if (!ahead_[0].is_character()) {
    Symbol symbol = take();
    symbol.starts_word = !std::exchange(in_word_, false) || symbol.kind != Symbol::kInvalid;
    return symbol;
  }
  return kind == Kind::kWordPiece ? next_at_punctuation()
         : kind == Kind::kUnigram ? next_at_metaspace()
                                  : next_by_class();
}

Symbol Splitter::take() { return std::exchange(ahead_[0], std::exchange(ahead_[1], text_.next())); }

Symbol Splitter::next_at_punctuation() {
  Symbol symbol = take();
  const bool alone = is_punctuation(symbol.character());
  symbol.starts_word = !std::exchange(in_word_, !alone) || alone;
  return symbol;
}

// An added space has the offsets of the character after it.
Symbol Splitter::next_at_metaspace() {
  const bool first = !std::exchange(in_word_, true);
  const bool space = ahead_[0].is(' ') || ahead_[0].is(kMetaspace);
  const bool added = first && !space && settings_->add_prefix_space;
  Symbol symbol = added ? ahead_[0] : take();
  symbol.starts_word = first || space;
  if (space || added) symbol.value = ' ';
  return symbol;
}

// 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
Symbol Splitter::next_by_class() {
  const bool first = !std::exchange(in_word_, true);
  const bool added = first && !ahead_[0].is(' ') && settings_->add_prefix_space;
  Symbol symbol = added ? ahead_[0] : take();
  if (added) symbol.value = ' ';
  if (contracted_ > 0) {
    --contracted_;
    return symbol;
  }

  const CharacterClass own_class = character_class(symbol.character());
  const bool last_space = own_class == CharacterClass::kSpace && is_visible(ahead_[0]);
  symbol.starts_word = first || own_class != class_ || last_space;
  if (!symbol.starts_word) return symbol;

  class_ = last_space && symbol.is(' ') ? character_class(ahead_[0].character()) : own_class;
  if (symbol.is('\'')) contracted_ = contraction_length();
  if (contracted_ > 0) class_.reset();
  return symbol;
}

// How many of the letters after an apostrophe make a word with it.
size_t Splitter::contraction_length() const {
  const auto& [first, second] = ahead_;
  if (first.is('s') || first.is('t') || first.is('m') || first.is('d')) return 1;
  return ((first.is('r') || first.is('v')) && second.is('e')) || (first.is('l') && second.is('l')) ? 2 : 0;
}

}  // namespace enc8::text
