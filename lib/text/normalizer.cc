#include "text/normalizer.h"

namespace enc8::text {

Normalizer::Normalizer(const Table& table, std::string_view text)
    : settings_(&table),
      text_(cursor_for(table, text)),
      edits_spaces_(table.strip_left || table.strip_right || table.joined_spaces != 0) {}

Normalizer::Cursor Normalizer::cursor_for(const Table& table, std::string_view text) {
  switch (table.normalization) {
    case Normalization::kBert: return Decomposer(table, text);
    case Normalization::kNfc:
    case Normalization::kNfkc: return Composer(table, text);
    case Normalization::kRules: return Rewriter(table, text);
    default: return Source(table, text);
  }
}

Symbol Normalizer::next_with_spaces_edited() {
  Symbol symbol = read(text_);
  while (settings_->strip_left && at_start_ && is_space(symbol)) symbol = read(text_);

  if (settings_->strip_right && !spaces_inner_ && is_space(symbol)) {
    Cursor ahead = text_;
    Symbol after = symbol;
    while (is_space(after)) after = read(ahead);
    if (!after.is_character()) {
      text_ = ahead;
      symbol = after;
    }
  }
  at_start_ = !symbol.is_character();
  spaces_inner_ = is_space(symbol);

  if (settings_->joined_spaces == 0 || !symbol.is(' ')) return symbol;
  // Joined spaces have the offsets of the last.
  for (Cursor ahead = text_;; text_ = ahead) {
    const Symbol after = read(ahead);
    if (!after.is(' ')) return symbol;
    symbol = after;
    symbol.value = settings_->joined_spaces;
  }
}

}  // namespace enc8::text
