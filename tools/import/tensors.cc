#include "import/tensors.h"

#include <algorithm>
#include <sstream>

#include "checkpoint/checkpoint.h"
#include "io/error.h"
#include "io/escape.h"
#include "io/names.h"

namespace enc8::tools {
namespace {

std::string describe(const std::vector<size_t>& shape) {
  std::string text;
  for (const size_t size : shape)
    text += (text.empty() ? "" : ", ") + (size == Tensors::kAny ? "any" : std::to_string(size));
  return "(" + text + ")";
}

}  // namespace

std::string plain_name(std::string_view name) {
  static const std::map<std::string, std::string> kEndings = {{"gamma", "weight"},
                                                              {"beta", "bias"},
                                                              {"in_proj_weight", "in_proj.weight"},
                                                              {"in_proj_bias", "in_proj.bias"}};
  std::string plain;
  std::istringstream text{std::string(name)};
  for (std::string part; std::getline(text, part, '.');) {
    if (part == "module" || part == "_orig_mod") continue;
    if (text.eof() && kEndings.contains(part)) part = kEndings.at(part);
    plain += (plain.empty() ? "" : ".") + part;
  }
  return plain;
}

Tensors::Tensors(const Checkpoint& checkpoint) {
  for (const auto& [name, tensor] : checkpoint.tensors) {
    if (matches(name, "*._packed_params*")) {
      throw Error("the tensor ", quote(name), " is already quantized; convert the FP32 checkpoint");
    }
    const auto [entry, added] = entries_.try_emplace(plain_name(name), Entry{tensor, name});
    if (!added)
      throw Error("the tensors ", quote(name), " and ", quote(entry->second.stored_name),
                  " claim the same role");
  }
}

std::vector<std::string> Tensors::names(const std::string& prefix) const {
  std::vector<std::string> found;
  for (auto entry = entries_.lower_bound(prefix); entry != entries_.end() && entry->first.starts_with(prefix);
       ++entry) {
    found.push_back(entry->first);
  }
  return found;
}

bool Tensors::has_any_under(const std::string& prefix) const {
  const auto next = entries_.lower_bound(prefix);
  return next != entries_.end() && next->first.starts_with(prefix);
}

bool Tensors::has_any_matching(std::string_view patterns) const {
  return std::ranges::any_of(entries_, [&](const auto& entry) { return matches(entry.first, patterns); });
}

bool Tensors::took_any_under(const std::string& prefix) const {
  return names(prefix).size() != left_over(prefix).size();
}

std::string Tensors::module(const std::string& prefix, std::string_view names) const {
  const std::vector<std::string> choices = alternatives(names);
  const auto found =
      std::ranges::find_if(choices, [&](const std::string& name) { return has(prefix + name + ".weight"); });
  return prefix + (found == choices.end() ? choices.front() : *found);
}

const Tensors::Entry& Tensors::find(const std::string& name) const {
  const auto entry = entries_.find(name);
  if (entry != entries_.end()) return entry->second;
  std::string spelled = name;  // as PyTorch stores the fused projection
  if (const size_t fused = name.rfind(".in_proj."); fused != std::string::npos) spelled[fused + 8] = '_';
  throw Error("the checkpoint lacks the tensor ", quote(spelled));
}

Weights Tensors::take(const std::string& name, const std::vector<size_t>& shape, size_t rows_axis) {
  const Entry& entry = find(name);
  const std::vector<size_t>& found = entry.tensor.shape();
  const auto fits = [](size_t size, size_t expected) {
    return size != 0 && (expected == kAny || size == expected);
  };
  if (!std::ranges::equal(found, shape, fits)) {
    throw Error("the tensor ", quote(entry.stored_name), " has shape ", describe(found), "; expected ",
                describe(shape));
  }
  entries_.at(name).taken = true;
  size_t rows = 1;
  for (size_t axis = 0; axis <= rows_axis; ++axis) rows *= found[axis];
  return {entry.tensor, 0, rows, entry.tensor.size() / rows};
}

Affine Tensors::take_affine(const std::string& module, const std::vector<size_t>& shape, bool needs_bias) {
  const Weights weight = take(module + ".weight", shape);
  const bool with_bias = needs_bias || has(module + ".bias");
  return {weight,
          with_bias ? take(module + ".bias", {weight.rows}) : Weights{.rows = weight.rows, .columns = 1}};
}

std::vector<std::string> Tensors::left_over(const std::string& prefix) const {
  std::vector<std::string> left = names(prefix);
  std::erase_if(left,
                [&](const std::string& name) { return entries_.at(name).taken || stored(name).size() == 0; });
  return left;
}

}  // namespace enc8::tools
