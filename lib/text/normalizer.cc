#include "text/normalizer.h"

#include <algorithm>
#include <utility>

namespace enc8::text {
namespace {

// The only capital whose lower case is two characters.
constexpr char32_t kDottedCapitalI = 0x0130;
constexpr char32_t kDotAbove = 0x0307;

}  // namespace

Expander::Expander(const Table& table, std::string_view text) : table_(&table), text_(text) { read(); }

void Expander::advance() {
  if (++index_ >= count_) read();
}

void Expander::read() {
  index_ = count_ = 0;
  while (count_ == 0) {
    const Lexicon& verbatim = table_->verbatim_tokens;
    const size_t start = text_.offset();
    const auto id = verbatim.may_start(text_.rest()) ? verbatim.take_longest(text_) : std::nullopt;
    other_ = id ? Symbol{Symbol::kToken, *id} : text_.next();
    other_.start = start;
    other_.end = text_.offset();
    if (!other_.is_character()) return;
    expand(other_.character());
  }
}

void Expander::expand(char32_t c) {
  if (is_printable_ascii(c)) return append(c);
  if (is_discarded(c)) return;
  if (is_space(c)) return append(' ');

  std::array<char32_t, kMaxDecomposition> parts{c};
  const size_t count = table_->strip_accents ? decompose(c, parts) : 1;
  const bool isolated = table_->isolate_ideographs && is_ideograph(c);
  if (isolated) append(' ');
  for (size_t i = 0; i < count; ++i) append(parts[i]);
  if (isolated) append(' ');
}

// Marks have no case, so lowering it before they are stripped changes nothing.
void Expander::append(char32_t c) {
  characters_[count_++] = table_->lowercase ? to_lower(c) : c;
  if (table_->lowercase && c == kDottedCapitalI) characters_[count_++] = kDotAbove;
}

Symbol Normalizer::next() {
  for (;;) {
    const Symbol symbol = source_.current();
    const bool examined = strip_accents_ && symbol.is_character() && !is_printable_ascii(symbol.character());
    const int own_class = examined ? combining_class(symbol.character()) : 0;
    const bool survives = !examined || !is_accent(symbol.character());

    if (own_class == 0 && next_class_ != kNoClass) {  // The run ends here, with classes left to read.
      source_ = run_;
      wanted_class_ = std::exchange(next_class_, kNoClass);
      continue;
    }
    if (own_class == 0) wanted_class_ = 0;
    if (survives && own_class > wanted_class_) {
      if (wanted_class_ == 0 && next_class_ == kNoClass) run_ = source_;
      next_class_ = std::min(next_class_, own_class);
    }
    source_.advance();
    if (survives && own_class == wanted_class_) return symbol;
  }
}

}  // namespace enc8::text
