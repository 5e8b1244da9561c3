#include "cli/verdicts.h"

#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "engine/labels.h"
#include "io/escape.h"

namespace enc8::tools {
namespace {

using Json = nlohmann::ordered_json;

}  // namespace

std::string Verdicts::format(size_t sample, std::span<const float> logits) {
  const Model& model = engine_.model();
  const Verdict verdict = judge(engine_.encoder(), logits, flags_.top);

  if (flags_.json) {
    const auto describe = [&](const ScoredLabel& scored) {
      return Json{{"label", model.label(scored.label)}, {"score", scored.score}};
    };
    Json entry = describe(verdict.best);
    entry["labels"] = Json::array();
    for (const ScoredLabel& label : verdict.labels) entry["labels"].push_back(describe(label));
    if (!flags_.images.empty()) entry["file"] = flags_.images[sample].string();
    return list_.entry(entry);
  }

  std::ostringstream line;
  const char* separator = "";
  for (const auto& [label, score] : verdict.labels) {
    line << std::exchange(separator, "\t") << printable(model.label(label)) << '\t' << score;
  }
  if (!flags_.images.empty()) line << separator << printable(flags_.images[sample].string());
  return line.str() + '\n';
}

std::string Verdicts::ending() const { return flags_.json ? list_.ending() : ""; }

}  // namespace enc8::tools
