#include "import/sentence_modules.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "checkpoint/checkpoint.h"
#include "import/sentence_transformers.h"
#include "import/unread_keys.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

struct ModeNames {
  PoolingMode mode;
  const char *name, *older_flag;
};

// The flags that are set concatenate their modes in this order.
constexpr ModeNames kModes[] = {
    {PoolingMode::kFirstToken, "cls", "pooling_mode_cls_token"},
    {PoolingMode::kMax, "max", "pooling_mode_max_tokens"},
    {PoolingMode::kMean, "mean", "pooling_mode_mean_tokens"},
    {PoolingMode::kMeanSqrtLength, "mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"},
    {PoolingMode::kWeightedMean, "weightedmean", "pooling_mode_weightedmean_tokens"},
    {PoolingMode::kLastToken, "lasttoken", "pooling_mode_lasttoken"}};

PoolingMode named_mode(const JsonValue& name) {
  for (const ModeNames& each : kModes) {
    if (name.text() == each.name) return each.mode;
  }
  name.refuse("which is not a mode of pooling that enc8 knows");
}

// Names come before flags.
std::vector<PoolingMode> read_modes(const JsonValue& settings) {
  std::vector<PoolingMode> modes;
  for (const ModeNames& each : kModes) {
    if (settings[each.older_flag].flag(false)) modes.push_back(each.mode);
  }
  if (const JsonValue named = settings["pooling_mode"]) {
    const std::vector<JsonValue> names = named.is_list() ? named.elements() : std::vector{named};
    if (names.empty()) named.refuse("which names no mode");
    modes.resize(names.size());
    std::ranges::transform(names, modes.begin(), named_mode);
  }
  return modes.empty() ? std::vector{PoolingMode::kMean} : modes;
}

// The class is called without arguments, so GELU is the exact one.
HeadActivation read_activation(const JsonValue& setting) {
  constexpr std::pair<const char*, HeadActivation> kClasses[] = {
      {".Tanh", HeadActivation::kTanh}, {".Identity", HeadActivation::kIdentity},
      {".ReLU", HeadActivation::kRelu}, {".GELU", HeadActivation::kGelu},
      {".SiLU", HeadActivation::kSilu}, {".Sigmoid", HeadActivation::kSigmoid}};
  if (!setting) return HeadActivation::kTanh;
  for (const auto& [ending, activation] : kClasses) {
    if (setting.text().starts_with("torch.") && setting.text().ends_with(ending)) return activation;
  }
  setting.refuse("and enc8 implements only torch's Tanh, Identity, ReLU, GELU, SiLU and Sigmoid");
}

// An entry of modules.json, with the files in its folder.
class Module {
 public:
  Module(Reading& reading, const JsonValue& entry)
      : reading_(reading),
        entry_(entry),
        folder_(inner_path(entry["path"])),
        settings_(reading.root.json(folder_ / "config.json")) {
    // Unlike the rest of an entry, `kwargs` only name what a caller may pass to the module.
    ignore_unread_setting(reading, entry, "idx|name|type|kwargs");
  }

  FloatHead pooling(std::optional<PoolingMode> chosen) const {
    if (!is_module(entry_, "Pooling")) refuse_module(entry_);
    require_settings();
    FloatHead head = {.pooling = read_modes(settings_),
                      .skip_prompt = !settings_["include_prompt"].flag(true)};
    if (chosen) head.pooling = {*chosen};
    refuse_unread(settings_, "embedding_dimension|word_embedding_dimension");
    return head;
  }

  bool gives_scores() const { return settings_["module_output_name"].equals(R"("scores")"); }

  void append_to(FloatHead& head, bool is_last) const {
    const size_t inputs = head.length(reading_.model.config.width);
    if (is_module(entry_, "Dense")) {
      head.steps.push_back(with_weights([&](Tensors& tensors) { return dense(tensors, inputs); }));
    } else if (is_module(entry_, "LayerNorm")) {
      head.steps.push_back(with_weights([&](Tensors& tensors) {
        return HeadStep{.norm = tensors.take_affine("norm", {inputs}), .epsilon = 1e-5f};
      }));
    } else if (is_module(entry_, "Normalize")) {
      head.steps.push_back({.normalize = true});
    } else if (!is_module(entry_, "Dropout")) {
      refuse_module(entry_);
    }
    const auto require_embedding = [&](const char* key) {
      settings_[key].require_if_present(R"("sentence_embedding")",
                                        "and enc8 changes only the pooled embedding");
    };
    require_embedding("module_input_name");
    if (!is_last || !gives_scores()) require_embedding("module_output_name");
    ignore_unread_setting(reading_, settings_, "dimension|dropout|out_features");
  }

 private:
  void require_settings() const {
    if (!settings_) throw Error("modules.json needs ", quote(settings_.name()), ", which is missing");
  }

  template <class Read>
  HeadStep with_weights(const Read& read) const {
    require_settings();
    const Checkpoint checkpoint = Checkpoint::open(reading_.root.path() / folder_);
    reading_.model.files.insert(reading_.model.files.end(), checkpoint.files.begin(), checkpoint.files.end());
    Tensors tensors(checkpoint);
    const HeadStep step = read(tensors);
    if (const std::vector<std::string> unused = tensors.left_over(); !unused.empty())
      throw Error(folder_, " has the tensor ", quote(unused[0]),
                  ", which its config.json does not account for");
    return step;
  }

  HeadStep dense(Tensors& tensors, size_t inputs) const {
    if (const JsonValue stated = settings_["in_features"]; stated && stated.count() != inputs)
      stated.refuse("but the modules before it give " + std::to_string(inputs) + " values");
    HeadStep step = {
        .linear = tensors.take_affine("linear", {Tensors::kAny, inputs}, settings_["bias"].flag(true)),
        .activation = read_activation(settings_["activation_function"]),
        .residual = settings_["use_residual"].flag(false)};
    if (const size_t outputs = step.linear->weight.rows; step.residual && outputs != inputs)
      step.shortcut = tensors.take_affine("residual", {outputs, inputs}, /*needs_bias=*/false);
    return step;
  }

  Reading& reading_;
  JsonValue entry_;
  std::filesystem::path folder_;
  JsonValue settings_;
};

}  // namespace

std::optional<FloatHead> read_sentence_modules(Reading& reading, std::optional<PoolingMode> chosen) {
  const std::vector<JsonValue> entries = reading.root.json("modules.json").elements();
  if (entries.size() < 2) return std::nullopt;
  FloatHead head = Module(reading, entries[1]).pooling(chosen);
  for (size_t i = 2; i < entries.size(); ++i)
    Module(reading, entries[i]).append_to(head, i + 1 == entries.size());
  return head;
}

bool modules_give_scores(Reading& reading) {
  const std::vector<JsonValue> entries = reading.root.json("modules.json").elements();
  return entries.size() > 2 && Module(reading, entries.back()).gives_scores();
}

}  // namespace enc8::tools
