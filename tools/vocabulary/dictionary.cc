#include "vocabulary/dictionary.h"

#include <algorithm>
#include <set>
#include <span>

#include "text/dictionary.h"
#include "vocabulary/unsupported.h"

namespace enc8::tools::tokenizing {
namespace {

using text::Dictionary;

class TrieBuilder {
 public:
  using Key = const TokenIds::value_type*;

  // The keys ascend.
  explicit TrieBuilder(std::span<const Key> keys) {
    trie_.push_back(Dictionary::kNoLabel);
    branch(0, keys, 0);
  }

  std::vector<uint32_t> take() { return std::move(trie_); }

 private:
  // Gaps further back than this are given up, which keeps the search for a place short.
  static constexpr size_t kSearched = 1024;

  // Gives a node its children. All its keys have the same first `depth` bytes.
  void branch(size_t node, std::span<const Key> keys, size_t depth) {
    const Key ended = keys[0]->first.size() == depth ? keys[0] : nullptr;
    std::vector<size_t> labels;
    std::vector<std::span<const Key>> groups;
    for (size_t begin = ended ? 1 : 0, end = begin; begin < keys.size(); begin = end) {
      const char byte = keys[begin]->first[depth];
      while (end < keys.size() && keys[end]->first[depth] == byte) ++end;
      labels.push_back(static_cast<unsigned char>(byte));
      groups.push_back(keys.subspan(begin, end - begin));
    }
    if (ended) labels.push_back(Dictionary::kNoLabel);

    const size_t base = place(labels);
    set_value(node, base, ended ? Dictionary::kEndsString : 0);
    if (ended) set_value(base + Dictionary::kNoLabel, ended->second, 0);
    for (size_t i = 0; i < groups.size(); ++i) {
      if (groups[i].size() == 1) {
        set_value(base + labels[i], groups[i][0]->second, Dictionary::kLeaf);
      } else {
        branch(base + labels[i], groups[i], depth + 1);
      }
    }
  }

  // Takes the slots at some base plus each label. No two nodes may share a base, or they would share
  // children.
  size_t place(const std::vector<size_t>& labels) {
    while (!gaps_.empty() && *gaps_.begin() + kSearched < trie_.size()) gaps_.erase(gaps_.begin());
    const auto fits = [&](size_t first_slot) {
      if (first_slot < labels[0]) return false;
      const size_t base = first_slot - labels[0];
      const auto is_free = [&](size_t label) {
        return base + label >= trie_.size() || gaps_.contains(base + label);
      };
      return (base >= bases_.size() || !bases_[base]) && std::ranges::all_of(labels, is_free);
    };
    const auto gap = std::ranges::find_if(gaps_, fits);
    size_t first_slot = gap != gaps_.end() ? *gap : trie_.size();
    while (!fits(first_slot)) ++first_slot;

    const size_t base = first_slot - labels[0];
    for (; trie_.size() <= base + labels.back(); trie_.push_back(Dictionary::kNoLabel))
      gaps_.insert(gaps_.end(), trie_.size());
    bases_.resize(trie_.size());
    bases_[base] = true;
    for (const size_t label : labels) {
      gaps_.erase(base + label);
      trie_[base + label] = static_cast<uint32_t>(label);
    }
    return base;
  }

  void set_value(size_t node, size_t value, uint32_t flags) {
    if (value > UINT32_MAX >> Dictionary::kValueShift)
      throw Unsupported("the vocabulary is too large to index");
    trie_[node] |= static_cast<uint32_t>(value) << Dictionary::kValueShift | flags;
  }

  std::vector<uint32_t> trie_;
  std::set<size_t> gaps_;
  std::vector<bool> bases_;
};

}  // namespace

PackedDictionary pack_dictionary(const std::vector<std::string>& strings, const TokenIds& keys) {
  PackedDictionary packed;
  for (const std::string& string : strings) {
    packed.text += string;
    packed.ends.push_back(static_cast<uint32_t>(packed.text.size()));
  }
  std::vector<TrieBuilder::Key> findable;
  for (const auto& key : keys) {
    if (!key.first.empty() && key.first.find('\xFF') == std::string::npos) findable.push_back(&key);
  }
  if (!findable.empty()) packed.trie = TrieBuilder(findable).take();
  return packed;
}

}  // namespace enc8::tools::tokenizing
