#include "text/text_batch.h"

#include <algorithm>
#include <cstring>

#include "base/fail.h"

namespace enc8::text {
namespace {

// By this many tokens, a run's fixed costs are spread thin. More would only push its rows out of the cache.
constexpr size_t kEnoughTokensPerThread = 1024;

}  // namespace

TextBatch::TextBatch(detail::MemoryPlan& memory, const Limits& limits, int32_t padding_id, bool typed)
    : limits_(limits),
      padding_id_(padding_id),
      typed_(typed),
      ids_(memory.array<int32_t>(limits.tokens, limits.batch)),
      types_(memory.array<int32_t>(limits.tokens, limits.batch)),
      lengths_(memory.array<uint32_t>(limits.batch)),
      kept_(memory.array<uint8_t>(limits.tokens, limits.batch)) {}

bool TextBatch::full() const {
  return size_ == limits_.batch || tokens_ >= kEnoughTokensPerThread * limits_.threads;
}

TextBatch::Row TextBatch::next_row() const {
  return {{ids_ + size_ * limits_.tokens, limits_.tokens}, {types_ + size_ * limits_.tokens, limits_.tokens}};
}

void TextBatch::add_row(size_t length) {
  lengths_[size_++] = static_cast<uint32_t>(length);
  tokens_ += length;
}

// Padding costs a head no time, so there is nothing to gain from sorting texts by length.
Inputs TextBatch::pad() {
  const size_t longest = *std::max_element(lengths_, lengths_ + size_);
  for (size_t row = 0; row < size_; ++row) {
    const size_t length = lengths_[row], from = row * limits_.tokens, to = row * longest;
    std::memmove(ids_ + to, ids_ + from, length * sizeof(int32_t));
    std::memmove(types_ + to, types_ + from, length * sizeof(int32_t));
    std::fill_n(kept_ + to, length, 1);
    std::fill_n(ids_ + to + length, longest - length, padding_id_);
    std::fill_n(types_ + to + length, longest - length, 0);
    std::fill_n(kept_ + to + length, longest - length, 0);
  }

  const Shape shape = {size_, longest};
  const size_t count = size_ * longest;
  Inputs inputs = {.ids = {{ids_, count}, shape}, .attention_mask = {{kept_, count}, shape}};
  if (typed_) inputs.token_types = {{types_, count}, shape};
  return inputs;
}

Status check_interrupt(const Interrupt& interrupt) {
  if (!interrupt.requested || !interrupt.requested(interrupt.context)) return {};
  return detail::fail(Code::kInterrupted, "the call was interrupted");
}

}  // namespace enc8::text
