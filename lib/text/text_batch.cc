#include "text/text_batch.h"

#include <algorithm>
#include <cstring>

#include "base/fail.h"

namespace enc8::text {
namespace {

// By this many tokens, a run's fixed costs are spread thin. More would only push its rows out of the cache.
constexpr size_t kEnoughTokensPerThread = 1024;

std::string_view string_for(const Strings& strings, size_t index) {
  return strings[strings.size() == 1 ? 0 : index];
}

}  // namespace

size_t TextBatch::bytes_needed(const Limits& limits) {
  return limits.batch * (limits.tokens * (2 * sizeof(int32_t) + sizeof(uint8_t)) + sizeof(uint32_t));
}

TextBatch::TextBatch(const Tokenizer& tokenizer, const Limits& limits, bool typed, std::byte* memory)
    : tokenizer_(tokenizer),
      limits_(limits),
      typed_(typed),
      ids_(reinterpret_cast<int32_t*>(memory)),
      types_(ids_ + limits.batch * limits.tokens),
      lengths_(reinterpret_cast<uint32_t*>(types_ + limits.batch * limits.tokens)),
      kept_(reinterpret_cast<uint8_t*>(lengths_ + limits.batch)) {}

bool TextBatch::full() const {
  return size_ == limits_.batch || tokens_ >= kEnoughTokensPerThread * limits_.threads;
}

Status TextBatch::add(const Texts& texts, size_t index, const TextOptions& options) {
  const std::span ids(ids_ + size_ * limits_.tokens, limits_.tokens);
  const std::span types(types_ + size_ * limits_.tokens, limits_.tokens);
  const std::string_view first = string_for(texts.first, index);
  const Result<size_t> length =
      texts.second ? tokenizer_.encode_pair(first, string_for(*texts.second, index), ids, types, options)
                   : tokenizer_.encode(first, ids, options);
  ENC8_TRY(length.status());
  if (!texts.second) std::fill_n(types.begin(), *length, 0);
  lengths_[size_++] = static_cast<uint32_t>(*length);
  tokens_ += *length;
  return {};
}

// Padding costs a head no time, so there is nothing to gain from sorting texts by length.
Inputs TextBatch::pad() {
  const size_t longest = *std::max_element(lengths_, lengths_ + size_);
  const int32_t padding_id = tokenizer_.padding_id();
  for (size_t row = 0; row < size_; ++row) {
    const size_t length = lengths_[row], from = row * limits_.tokens, to = row * longest;
    std::memmove(ids_ + to, ids_ + from, length * sizeof(int32_t));
    std::memmove(types_ + to, types_ + from, length * sizeof(int32_t));
    std::fill_n(kept_ + to, length, 1);
    std::fill_n(ids_ + to + length, longest - length, padding_id);
    std::fill_n(types_ + to + length, longest - length, 0);
    std::fill_n(kept_ + to + length, longest - length, 0);
  }

  const Shape shape = {size_, longest};
  const size_t count = size_ * longest;
  Inputs inputs = {.ids = {{ids_, count}, shape}, .attention_mask = {{kept_, count}, shape}};
  if (typed_) inputs.token_types = {{types_, count}, shape};
  return inputs;
}

}  // namespace enc8::text
