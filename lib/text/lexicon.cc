#include "text/lexicon.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/fail.h"
#include "text/unicode.h"
#include "tokenizers_generated.h"

namespace enc8::text {
namespace {

using detail::fail;

static_assert(std::endian::native == std::endian::little, "the file's integers are read in place");

template <class T, class Stored>
std::span<const T> view(const flatbuffers::Vector<Stored>* vector) {
  if (!vector) return {};
  return {reinterpret_cast<const T*>(vector->Data()), vector->size()};
}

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

Lexicon::Lexicon(const schema::Lexicon* lexicon) {
  if (!lexicon) return;
  text_ = view<char>(lexicon->text());
  ends_ = view<uint32_t>(lexicon->ends());
  ids_ = view<uint32_t>(lexicon->ids());
}

Status Lexicon::verify(const char* name, size_t vocabulary, size_t max_bytes) const {
  if (ends_.size() != ids_.size()) {
    return fail(Code::kBadModel, "the tokenizer's {} has {} strings but {} ids", name, ends_.size(),
                ids_.size());
  }
  size_t start = 0;
  for (size_t i = 0; i < ends_.size(); start = ends_[i++]) {
    if (ends_[i] <= start || ends_[i] > text_.size()) {
      return fail(Code::kBadModel, "the tokenizer's {}[{}] is empty or outside its text", name, i);
    }
    if (string(i).size() > max_bytes) {
      return fail(Code::kBadModel, "the tokenizer's {}[{}] has more than {} bytes", name, i, max_bytes);
    }
    if (i > 0 && string(i) <= string(i - 1)) {
      return fail(Code::kBadModel, "the tokenizer's {}[{}] is out of order", name, i);
    }
    if (ids_[i] >= vocabulary) {
      return fail(Code::kBadModel, "the tokenizer's {}[{}] has id {}, outside the vocabulary of {}", name, i,
                  ids_[i], vocabulary);
    }
  }
  return {};
}

// The last string that does not sort after the text is the answer if it is a prefix. If it is not, the answer
// is no longer than what the two have in common, so the search goes on with that. Most words need one round.
std::optional<uint32_t> Lexicon::take_longest_prefix(std::string_view& text) const {
  std::string_view wanted = text;
  for (size_t end = ids_.size(); !wanted.empty();) {
    size_t low = 0;
    while (low < end) {
      const size_t middle = low + (end - low) / 2;
      if (sorts_after(string(middle), wanted)) {
        end = middle;
      } else {
        low = middle + 1;
      }
    }
    if (end == 0) break;
    const std::string_view found = string(--end);
    wanted = {wanted.data(), common_length(found, wanted)};
    if (wanted.size() == found.size()) {
      text.remove_prefix(found.size());
      return ids_[end];
    }
  }
  return {};
}

bool Lexicon::narrow(Candidates& candidates, Symbol symbol) const {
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
    const std::string_view text = string(middle);
    if (text.size() > candidates.matched && static_cast<unsigned char>(text[candidates.matched]) >= byte) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace enc8::text
