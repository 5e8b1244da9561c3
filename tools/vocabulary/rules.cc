#include "vocabulary/rules.h"

#include <cstdint>
#include <cstring>
#include <string_view>

#include "io/escape.h"
#include "text/settings.h"
#include "vocabulary/unsupported.h"

namespace enc8::tools::tokenizing {
namespace {

std::string from_base64(const JsonValue& setting) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string_view digits = setting.text();
  std::string bytes;
  uint32_t bits = 0;
  int bit_count = 0;
  for (const char digit : digits.substr(0, digits.find_last_not_of('=') + 1)) {
    const size_t value = kDigits.find(digit);
    if (value == std::string_view::npos) throw Error(setting.name(), " is not Base64");
    bits = (bits & 0xFF) << 6 | static_cast<uint32_t>(value);
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    bytes.push_back(static_cast<char>(bits >> bit_count));
  }
  return bytes;
}

// The size of a trie in bytes, the trie in Darts-clone's layout, then the replacements, each ended by a NUL.
class Charsmap {
 public:
  explicit Charsmap(const JsonValue& setting) : name_(setting.name()), bytes_(from_base64(setting)) {
    const size_t trie_bytes = word(0);
    if (trie_bytes < 4 || trie_bytes > bytes_.size() - 4) throw damaged();
    unit_count_ = trie_bytes / 4;
    collect(children_of(0), "");
  }

  Rules take() { return std::move(rules_); }

 private:
  // A trie may share nodes, and so hold far more strings than its size suggests.
  static constexpr size_t kMaxVisits = 200'000;

  Error damaged() const { return Error(name_, " is damaged"); }

  uint32_t word(size_t index) const {
    if (index >= bytes_.size() / 4) throw damaged();
    uint32_t value = 0;
    std::memcpy(&value, bytes_.data() + 4 * index, 4);
    return value;
  }

  uint32_t unit(size_t node) const { return word(node + 1); }
  size_t children_of(size_t node) const { return node ^ (unit(node) >> 10 << (unit(node) & 0x200 ? 8 : 0)); }

  void collect(size_t children, const std::string& prefix) {
    for (uint32_t byte = 1; byte < 0xFF; ++byte) {
      const size_t node = children ^ byte;
      if (node >= unit_count_ || (unit(node) & 0x800000FF) != byte) continue;
      if (++visits_ > kMaxVisits) throw Unsupported(name_, " has too many rules");
      const std::string key = prefix + static_cast<char>(byte);
      if (unit(node) & 0x100) {
        add(key, unit(children_of(node)) & 0x7FFFFFFF);
      } else if (key.size() < text::kMaxClusterBytes) {
        collect(children_of(node), key);
      }
    }
  }

  void add(const std::string& key, size_t offset) {
    const std::string_view all = std::string_view(bytes_).substr(4 * (unit_count_ + 1));
    if (offset > all.size()) throw damaged();
    const std::string_view replacement = all.substr(offset, all.find('\0', offset) - offset);
    if (valid_utf8_length(replacement) != replacement.size()) throw damaged();
    if (replacement.size() > text::kMaxReplacementBytes) {
      throw Unsupported(name_, " has a replacement of more than ", text::kMaxReplacementBytes, " bytes");
    }
    rules_.emplace(key, replacement);
  }

  std::string name_;
  std::string bytes_;
  size_t unit_count_ = 0;
  size_t visits_ = 0;
  Rules rules_;
};

}  // namespace

Rules read_rules(const JsonValue& charsmap) { return Charsmap(charsmap).take(); }

}  // namespace enc8::tools::tokenizing
