#include "cli/verdicts.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>
#include <utility>
#include <vector>

#include "io/escape.h"

namespace enc8::tools {
namespace {

using Json = nlohmann::ordered_json;

// Under a sigmoid each label holds or not on its own, and does when its score is above one half. A single
// output is a score to show, whatever it is.
size_t labels_to_show(const Config& config, std::span<const float> logits, size_t top) {
  if (top != 0) return std::min(top, logits.size());
  if (config.scoring != Scoring::kSigmoid || logits.size() == 1) return 1;
  return static_cast<size_t>(std::ranges::count_if(logits, [](float logit) { return logit > 0; }));
}

// The `count` best labels, best first. Logits decide, since a sigmoid rounds large ones to the same score.
std::vector<size_t> best_labels(std::span<const float> logits, size_t count) {
  std::vector<size_t> labels(logits.size());
  std::iota(labels.begin(), labels.end(), 0);
  std::ranges::partial_sort(labels, labels.begin() + static_cast<ptrdiff_t>(count), {},
                            [&](size_t label) { return std::pair(-logits[label], label); });
  labels.resize(count);
  return labels;
}

}  // namespace

std::string Verdicts::format(size_t sample, std::span<const float> logits) {
  const Model& model = engine_.model();
  const size_t shown = labels_to_show(model.config(), logits, flags_.top);
  const std::vector<size_t> best = best_labels(logits, std::max<size_t>(shown, 1));
  std::vector<float> scores(logits.begin(), logits.end());
  engine_.encoder().logits_to_scores(scores);

  if (flags_.json) {
    const auto describe = [&](size_t label) {
      return Json{{"label", model.label(label)}, {"score", scores[label]}};
    };
    Json entry = describe(best[0]);
    entry["labels"] = Json::array();
    for (const size_t label : std::span(best).first(shown)) entry["labels"].push_back(describe(label));
    if (!flags_.images.empty()) entry["file"] = flags_.images[sample].string();
    return list_.entry(entry);
  }

  std::ostringstream line;
  const char* separator = "";
  for (const size_t label : std::span(best).first(shown)) {
    line << std::exchange(separator, "\t") << printable(model.label(label)) << '\t' << scores[label];
  }
  if (!flags_.images.empty()) line << separator << printable(flags_.images[sample].string());
  return line.str() + '\n';
}

std::string Verdicts::ending() const { return flags_.json ? list_.ending() : ""; }

}  // namespace enc8::tools
