#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "import/weights.h"

namespace enc8::tools {

struct Checkpoint;

// Drops what wrappers add to a name (`module.`, `_orig_mod.`), and spells its end `.weight` or `.bias`.
std::string plain_name(std::string_view name);

// A checkpoint's tensors by their plain names. It remembers which were taken, so that none is ignored unseen.
class Tensors {
 public:
  // In an expected shape.
  static constexpr size_t kAny = SIZE_MAX;

  explicit Tensors(const Checkpoint& checkpoint);

  std::vector<std::string> names(const std::string& prefix = "") const;
  bool has(const std::string& name) const { return entries_.contains(name); }
  bool has_any_under(const std::string& prefix) const;
  bool has_any_matching(std::string_view patterns) const;
  bool took_any_under(const std::string& prefix) const;

  // `prefix` plus the first of `alternatives` that has a weight; or the first of all, for an error to name.
  std::string module(const std::string& prefix, std::string_view alternatives) const;

  // Both throw if it is missing.
  const StoredTensor& stored(const std::string& name) const { return find(name).tensor; }
  const std::vector<size_t>& shape(const std::string& name) const { return stored(name).shape(); }

  // Throws if it is missing or has another shape. `rows_axis` and those before it count rows.
  Weights take(const std::string& name, const std::vector<size_t>& shape, size_t rows_axis = 0);

  // A module's weight, of `shape`, and its bias. Unless `needs_bias`, a missing one is zeros.
  Affine take_affine(const std::string& module, const std::vector<size_t>& shape, bool needs_bias = true);

  // Those under `prefix` that were not taken, and hold any values.
  std::vector<std::string> left_over(const std::string& prefix = "") const;

 private:
  struct Entry {
    StoredTensor tensor;
    std::string stored_name;
    bool taken = false;
  };

  const Entry& find(const std::string& name) const;

  std::map<std::string, Entry> entries_;
};

}  // namespace enc8::tools
