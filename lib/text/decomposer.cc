#include "text/decomposer.h"

#include <algorithm>
#include <utility>

namespace enc8::text {
namespace {

bool decomposes(const Settings& settings) {
  return settings.normalization != Normalization::kBert || settings.strip_accents;
}

}  // namespace

Expander::Expander(const Table& table, std::string_view text) : table_(&table), text_(table, text) {
  advance();
}

void Expander::advance() {
  if (given_ < count_) current_.inserted = true;
  while (given_ == count_) {
    current_ = text_.next();
    if (!current_.is_character() || is_printable_ascii(current_.character())) return;
    expand(current_.character());
  }
  current_.value = characters_[given_++];
}

void Expander::expand(char32_t c) {
  given_ = count_ = 0;
  const bool bert = table_->normalization == Normalization::kBert;
  if (bert && is_discarded(c)) return;
  if (bert && is_space(c)) c = ' ';

  const bool isolated = bert && table_->isolate_ideographs && is_ideograph(c);
  if (isolated) characters_[count_++] = ' ';
  const std::span<char32_t, kMaxDecomposition> parts(characters_.data() + count_, kMaxDecomposition);
  parts[0] = c;
  count_ += decomposes(*table_) ? decompose(c, table_->normalization == Normalization::kNfkc, parts) : 1;
  if (isolated) characters_[count_++] = ' ';
}

Decomposer::Decomposer(const Table& table, std::string_view text)
    : source_(table, text),
      run_(source_),
      sorts_(decomposes(table)),
      strip_accents_(table.normalization == Normalization::kBert && table.strip_accents) {}

Symbol Decomposer::next() {
  for (;;) {
    const Symbol symbol = source_.current();
    const bool examined = sorts_ && symbol.is_character() && !is_printable_ascii(symbol.character());
    const int own_class = examined ? combining_class(symbol.character()) : 0;
    const bool survives = !examined || !strip_accents_ || !is_accent(symbol.character());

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
