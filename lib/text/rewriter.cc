#include "text/rewriter.h"

#include <algorithm>
#include <utility>

namespace enc8::text {

Symbol Rewriter::Clusters::next() {
  const Symbol symbol = std::exchange(ahead_, text_.next());
  inside_ = symbol.is_character() && ahead_.is_character() &&
            !ends_cluster(symbol.character(), ahead_.character(), state_);
  if (!inside_) state_ = 0;
  return symbol;
}

Symbol Rewriter::next() {
  for (;;) {
    if (replacing_) {
      if (const Symbol replaced = replacement_.next(); replaced.is_character()) {
        Symbol symbol = originals_[std::min(given_++, original_count_ - 1)];
        symbol.value = replaced.value;
        return symbol;
      }
      replacing_ = false;
    }
    const bool starts_cluster = !text_.inside();
    originals_[0] = text_.next();
    if (!originals_[0].is_character()) return originals_[0];
    replacing_ = (starts_cluster && text_.inside() && replace_cluster()) || replace(1);
    if (!replacing_) return originals_[0];
  }
}

// For a cluster of several characters, of which the first has been read.
bool Rewriter::replace_cluster() {
  Clusters ahead = text_;
  size_t count = 1;
  for (size_t bytes = utf8_length(originals_[0].character()); ahead.inside();) {
    const Symbol symbol = ahead.next();
    bytes += utf8_length(symbol.character());
    if (bytes > kMaxClusterBytes) return false;
    originals_[count++] = symbol;
  }
  if (!replace(count)) return false;
  text_ = ahead;
  return true;
}

// Starts on the replacement of the first `count` originals, if they have one. The rule need not cover them
// all.
bool Rewriter::replace(size_t count) {
  std::array<char, kMaxClusterBytes> bytes;
  size_t size = 0;
  for (size_t i = 0; i < count; ++i) size += write_utf8(originals_[i].character(), bytes.data() + size);

  bool found = false;
  table_->rules.for_each_prefix({bytes.data(), size}, [&](uint32_t rule, size_t) {
    if (!std::exchange(found, true)) replacement_ = Utf8Cursor(table_->replacements[rule]);
  });
  original_count_ = count;
  given_ = 0;
  return found;
}

}  // namespace enc8::text
