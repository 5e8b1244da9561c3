#include "text/composer.h"

#include <utility>

namespace enc8::text {
namespace {

bool is_mark(const Symbol& symbol) {
  return symbol.is_character() && combining_class(symbol.character()) != 0;
}

size_t originals_in(const Symbol& symbol) { return symbol.inserted ? 0 : 1; }

}  // namespace

bool Composer::Starter::absorb(char32_t mark) {
  const int own_class = combining_class(mark);
  const std::optional<char32_t> composite =
      own_class > blocked_class ? compose(character, mark) : std::nullopt;
  if (composite) {
    character = *composite;
  } else {
    blocked_class = own_class;
  }
  return composite.has_value();
}

Symbol Composer::next() {
  for (;;) {
    const Symbol symbol = take();
    if (!symbol.is_character()) {
      starter_ = {};
      originals_.seek(symbol.end);
      return symbol;
    }
    if (!is_mark(symbol)) return finish_starter(symbol);
    if (!starter_.absorb(symbol.character())) return align(symbol, originals_in(symbol));
  }
}

Symbol Composer::take() { return std::exchange(ahead_, text_.next()); }

Symbol Composer::finish_starter(Symbol starter) {
  size_t originals = originals_in(starter);
  // Its neighbour may be a starter too, as in Hangul.
  while (ahead_.is_character()) {
    const std::optional<char32_t> composite = compose(starter.character(), ahead_.character());
    if (!composite) break;
    starter.value = *composite;
    originals += originals_in(take());
  }
  starter_ = {starter.character()};
  if (is_mark(ahead_)) {
    Starter finished = starter_;
    Decomposer marks = text_;
    for (Symbol mark = ahead_; is_mark(mark); mark = marks.next()) {
      if (finished.absorb(mark.character())) originals += originals_in(mark);
    }
    starter.value = finished.character;
  }
  return align(starter, originals);
}

// Hugging Face hands out the text's characters in order, however marks have moved, so offsets never go back.
// A composite uses up one for each of its originals, and has the offsets of the first. An inserted mark has
// those of the last that was used.
Symbol Composer::align(Symbol symbol, size_t originals) {
  if (originals > 0) original_ = originals_.next();
  symbol.start = original_.start;
  symbol.end = original_.end;
  for (size_t i = 1; i < originals; ++i) original_ = originals_.next();
  return symbol;
}

}  // namespace enc8::text
