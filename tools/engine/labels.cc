#include "engine/labels.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace enc8::tools {
namespace {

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

Verdict judge(const Encoder& encoder, std::span<const float> logits, size_t top) {
  const size_t shown = labels_to_show(encoder.config(), logits, top);
  std::vector<float> scores(logits.begin(), logits.end());
  encoder.logits_to_scores(scores);

  Verdict verdict;
  for (const size_t label : best_labels(logits, std::max<size_t>(shown, 1)))
    verdict.labels.push_back({label, scores[label]});
  verdict.best = verdict.labels.front();
  verdict.labels.resize(shown);
  return verdict;
}

}  // namespace enc8::tools
