#include "cli/comparisons.h"

#include <algorithm>
#include <tuple>

#include "io/error.h"

namespace enc8::tools {

AccuracyMeter& meter_of(std::vector<Comparison>& comparisons, Comparison comparison) {
  const auto found = std::ranges::find(comparisons, comparison.name, &Comparison::name);
  return (found != comparisons.end() ? *found : comparisons.emplace_back(std::move(comparison))).meter;
}

FloatModel import_like(const Model& model, const Flags& flags) {
  const Config& config = model.config();
  ImportFlags settings = flags.source;
  settings.fallback_family = model.family();
  settings.fallback = {config.heads, config.pre_norm ? "pre" : "post", activation_name(config.activation),
                       config.epsilon};
  if (config.head == HeadKind::kNone) settings.pooling = "none";
  if (config.head != HeadKind::kDetector || flags.images.empty()) settings.encoder_only = true;
  FloatModel source = import_model(flags.checkpoint, settings);

  const auto sizes = [](const Config& c) {
    return std::tuple(c.width, c.heads, c.hidden, c.layers, c.input, c.max_tokens, c.vocabulary, c.channels,
                      c.image_height, c.image_width, c.mel_bins);
  };
  if (sizes(config) != sizes(source.config) ||
      (config.head == HeadKind::kClassifier && config.labels != source.config.labels)) {
    throw Error("the model was not converted from this checkpoint: their sizes differ",
                model.family() == "torch" ? ". Pass the flags that `convert` was given" : "");
  }
  return source;
}

}  // namespace enc8::tools
