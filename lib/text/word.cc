#include "text/word.h"

#include <cstring>
#include <utility>

namespace enc8::text {

Symbol Word::start() {
  const Symbol first = ahead_;
  begin_ = end_ = 0;
  if (first.is_token()) ahead_ = text_.next();
  if (first.is_character()) {
    append();
    refill();
  }
  return first;
}

void Word::refill() {
  if (end_in_view()) return;
  if (begin_ > 0) {
    std::memmove(bytes_.data(), bytes_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  while (end_ < kFullBytes && !end_in_view()) append();
}

void Word::append() {
  end_ += write_utf8(ahead_.character(), bytes_.data() + end_);
  ahead_ = text_.next();
}

}  // namespace enc8::text
