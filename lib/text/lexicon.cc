#include "text/lexicon.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "text/unicode.h"

namespace enc8::text {
namespace {

using detail::fail;

size_t common_length(std::string_view a, std::string_view b) {
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
}

// As a > b, without a call to memcmp for what is nearly always a byte or two.
bool sorts_after(std::string_view a, std::string_view b) {
  const size_t common = common_length(a, b);
  if (common == a.size() || common == b.size()) return a.size() > b.size();
  return static_cast<unsigned char>(a[common]) > static_cast<unsigned char>(b[common]);
}

}  // namespace

Status Lexicon::verify(const char* name, size_t vocabulary, size_t max_bytes) const {
  ENC8_TRY(strings_.verify(name, max_bytes));
  if (strings_.size() != ids_.size()) {
    return fail(Code::kBadModel, "the tokenizer's {} has {} strings but {} ids", name, strings_.size(),
                ids_.size());
  }
  for (size_t i = 0; i < ids_.size(); ++i) {
    if (!sorts_after(strings_[i], i > 0 ? strings_[i - 1] : std::string_view())) {
      return fail(Code::kBadModel, "the tokenizer's {}[{}] is empty or out of order", name, i);
    }
    if (ids_[i] >= vocabulary) {
      return fail(Code::kBadModel, "the tokenizer's {}[{}] has id {}, outside the vocabulary of {}", name, i,
                  ids_[i], vocabulary);
    }
  }
  for (size_t i = 0; i < by_id_.size(); ++i) {
    if (by_id_[i] >= ids_.size() || (i > 0 && ids_[by_id_[i]] < ids_[by_id_[i - 1]])) {
      return fail(Code::kBadModel, "the tokenizer's {}.by_id[{}] is outside the list or out of order", name,
                  i);
    }
  }
  if (!initials_.empty() && initials_.size() != kInitialsBytes) {
    return fail(Code::kBadModel, "the tokenizer's {}.initials has {} bytes", name, initials_.size());
  }
  return {};
}

std::optional<std::string_view> Lexicon::string_of(uint32_t id) const {
  size_t index = 0;
  if (by_id_.empty()) {
    index = std::ranges::find(ids_, id) - ids_.begin();
  } else {
    const auto place = std::ranges::lower_bound(by_id_, id, {}, [&](uint32_t each) { return ids_[each]; });
    if (place != by_id_.end()) index = *place;
  }
  if (index == ids_.size() || ids_[index] != id) return {};
  return strings_[index];
}

// The last string that does not sort after the text is the answer if it is a prefix. If it is not, the answer
// is no longer than what the two have in common, so the search goes on with that. Most words need one round.
std::optional<uint32_t> Lexicon::take_longest_prefix(std::string_view& text) const {
  std::string_view wanted = text;
  for (size_t end = ids_.size(); !wanted.empty();) {
    size_t low = 0;
    while (low < end) {
      const size_t middle = low + (end - low) / 2;
      if (sorts_after(strings_[middle], wanted)) {
        end = middle;
      } else {
        low = middle + 1;
      }
    }
    if (end == 0) break;
    const std::string_view found = strings_[--end];
    wanted = {wanted.data(), common_length(found, wanted)};
    if (wanted.size() == found.size()) {
      text.remove_prefix(found.size());
      return ids_[end];
    }
  }
  return {};
}

bool Lexicon::narrow(Candidates& candidates, const Symbol& symbol) const {
  if (!symbol.is_character()) return false;
  std::array<char, kMaxUtf8Bytes> bytes;
  for (const unsigned char byte : std::span(bytes.data(), write_utf8(symbol.character(), bytes.data()))) {
    candidates.begin = first_reaching(candidates, byte);
    candidates.end = first_reaching(candidates, byte + 1);
    ++candidates.matched;
  }
  return candidates.begin < candidates.end;
}

// The first candidate whose next byte is at least `byte`.
size_t Lexicon::first_reaching(const Candidates& candidates, unsigned byte) const {
  size_t low = candidates.begin;
  size_t high = candidates.end;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    const std::string_view text = strings_[middle];
    if (text.size() > candidates.matched && static_cast<unsigned char>(text[candidates.matched]) >= byte) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace enc8::text
