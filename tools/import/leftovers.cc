#include "import/leftovers.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "import/unread_keys.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

// Constants that transformers saves, and the token that only masked pretraining uses.
constexpr std::string_view kBuffers = "*.position_ids|*.token_type_ids|*.mask_token";

// Modules with these names hold an encoder and nothing else.
constexpr std::string_view kEncoders =
    "*encoder.|*bert.|*roberta.|*mpnet.|*vit.|*deit.|*dinov2.|*dinov2_with_registers.";

// The names of a module's children, by what they are.
constexpr std::string_view kInputStages =
    "*embed*|emb|emb_*|*_emb|pos_*|position*|pe|cls_token|input*|backbone*|token*|wte|wpe";
constexpr std::string_view kPositionsInAttention = "rel*|*rotary*|rope*|*alibi*";
constexpr std::string_view kHeads =
    "cls|*classifier*|*head|*heads|head_*|vocab_*|qa_outputs|score|*predictor|*predictions|*decoder*|fc|"
    "linear|"
    "dense|proj|projection|*_proj|*_projection|projector|out|output*|crf|logit_scale";

using Names = std::vector<std::string>;

// The tensors left in `module`, by the child of it that they belong to.
std::map<std::string, Names> left_over_children(const Tensors& tensors, const std::string& module) {
  std::map<std::string, Names> children;
  for (const std::string& name : tensors.left_over(module))
    children[name.substr(module.size(), name.find('.', module.size()) - module.size())].push_back(name);
  return children;
}

// A norm, or a gain, has only vectors of the model's width. DistilBERT's masked-word head has such a child.
bool is_norm(const Reading& reading, const std::string& child, const Names& names) {
  return child != "vocab_layer_norm" &&
         std::ranges::all_of(names,
                             [&](const std::string& name) {
                               return reading.tensors.shape(name) == std::vector{reading.model.config.width};
                             }) &&
         std::ranges::any_of(names, [](const std::string& name) { return !name.ends_with("bias"); });
}

// Matrices that lead from the model's width to another size, or the other way, are a head or an input stage:
// they cannot act on the states between the layers. Those that lead back to the width can.
bool changes_width(const Reading& reading, const Names& names) {
  std::set<size_t> inputs, outputs;
  for (const std::string& name : names) {
    const std::vector<size_t>& shape = reading.tensors.shape(name);
    if (shape.size() < 2) continue;
    outputs.insert(shape[0]);
    inputs.insert(shape[1]);
  }
  const size_t width = reading.model.config.width;
  const bool meets_width = inputs.erase(width) + outputs.erase(width) != 0;
  return meets_width && inputs != outputs;
}

// Whether a child of the encoder's module leaves the encoder's states as they are.
bool is_harmless(const Reading& reading, const std::string& child, const Names& names) {
  if (is_norm(reading, child, names) || matches(child, kPositionsInAttention)) return false;
  if (matches(child, "pooler|version")) return true;
  if (reading.model.config.input == InputKind::kFeatures && matches(child, kInputStages)) return true;
  if (matches(reading.location.module, kEncoders)) return false;
  if (matches(child, kHeads) || is_about_training(child)) return true;
  return !reading.tensors.took_any_under(reading.location.module + child + ".") &&
         changes_width(reading, names);
}

// What lies beside the layers may act between them or after them, as in DAB-DETR or fairseq.
void refuse_neighbours(const Reading& reading) {
  for (auto& [child, names] : left_over_children(reading.tensors, reading.location.module)) {
    std::erase_if(names, [&](const std::string& name) {
      return matches(name, kBuffers) || name.starts_with(reading.location.stack);
    });
    if (names.empty() || is_harmless(reading, child, names)) continue;
    throw Error("the tensor ", quote(names.back()),
                " is beside the encoder's layers, and what it does is not implemented. ",
                layers_alone_hint(reading));
  }
}

// Unknown code may well keep its final norm next to the encoder's module.
void refuse_outer_norms(const Reading& reading) {
  const Location& location = reading.location;
  for (const auto& [child, names] : left_over_children(reading.tensors, location.outer())) {
    if (!is_norm(reading, child, names) || child.ends_with("_token")) continue;
    throw Error("the tensor ", quote(names.back()),
                " looks like a norm that comes before or after the encoder. ",
                "To convert the encoder without it, pass --prefix ",
                quote(location.module.substr(0, location.module.size() - 1)));
  }
}

// Groups what is left by the first part of each name that the encoder's own path does not share.
void report_skipped(Reading& reading) {
  constexpr size_t kShown = 20;
  std::map<std::string, Names> groups;
  for (const std::string& name : reading.tensors.left_over()) {
    if (name.ends_with(".num_batches_tracked")) continue;  // a converted backbone would seem to be skipped
    const size_t shared = std::ranges::mismatch(name, reading.location.stack).in1 - name.begin();
    const std::string group = name.substr(0, name.find('.', shared));
    groups[groups.size() < kShown || groups.contains(group) ? group : "others"].push_back(name);
  }
  for (const auto& [group, names] : groups) {
    const bool single = names.size() == 1;
    reading.report("skipped", single ? names[0] : group,
                   std::to_string(names.size()) + (single ? " tensor" : " tensors"));
  }
}

}  // namespace

void refuse_tensors_under(const Reading& reading, const std::string& prefix) {
  for (const std::string& name : reading.tensors.left_over(prefix)) {
    if (matches(name, kBuffers)) continue;
    throw Error("the tensor ", quote(name),
                " belongs to something that is not implemented in this family, such as relative or rotary "
                "positions, a gated feed-forward block, an adapter, or weights that are already quantized");
  }
}

void account_for_tensors(Reading& reading) {
  if (reading.flags.own.any()) return report_skipped(reading);  // read_own_model has judged them
  if (!wants_layers_alone(reading)) refuse_neighbours(reading);
  if (!reading.from_transformers && !reading.flags.prefix && !reading.location.module.empty())
    refuse_outer_norms(reading);
  report_skipped(reading);
}

bool wants_layers_alone(const Reading& reading) {
  return plain_name(reading.flags.prefix.value_or("")) + "." == reading.location.stack;
}

std::string layers_alone_hint(const Reading& reading) {
  const std::string& stack = reading.location.stack;
  return "To convert the layers regardless, pass --prefix " + quote(stack.substr(0, stack.size() - 1));
}

}  // namespace enc8::tools
