#include "import/heads.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "import/leftovers.h"
#include "import/sentence_transformers.h"

namespace enc8::tools {
namespace {

// --pooling chooses the mode. A model that normalizes its embeddings still does.
bool read_pooling(Reading& reading) {
  std::optional<PoolingMode> chosen;
  if (reading.flags.pooling)
    chosen = reading.flags.pooling == "mean" ? PoolingMode::kMean : PoolingMode::kFirstToken;
  const std::optional<PoolingHead> listed = read_pooling_modules(reading, chosen);
  if (!listed && !chosen) return false;

  const PoolingHead head = listed ? *listed : PoolingHead{*chosen};
  reading.model.config.head = HeadKind::kPooling;
  reading.model.head = head;
  reading.report("pooling", head.mode == PoolingMode::kMean ? "mean" : "first token",
                 chosen ? "--pooling" : "modules.json");
  reading.report("normalize", head.normalize ? "yes" : "no", listed ? "modules.json" : "--pooling");
  return true;
}

void use_scoring(Reading& reading, Scoring scoring, const std::string& origin) {
  reading.model.config.scoring = scoring;
  reading.report("scores", std::array{"softmax", "sigmoid", "logits"}.at(static_cast<size_t>(scoring)),
                 origin);
}

// A cross-encoder names a torch module, in one of three places. Otherwise, as in Hugging Face's pipelines.
void read_scoring(Reading& reading) {
  const JsonValue& config = reading.config;
  if (const JsonValue module = reading.root.json("config_sentence_transformers.json")["activation_fn"]
                                   .otherwise(config["sentence_transformers"]["activation_fn"])
                                   .otherwise(config["sbert_ce_default_activation_function"])) {
    const std::string& name = module.text();
    if (!name.starts_with("torch.") || !matches(name, "*.Identity|*.Sigmoid"))
      module.refuse("and enc8 implements only torch's Identity and Sigmoid");
    return use_scoring(reading, name.ends_with(".Sigmoid") ? Scoring::kSigmoid : Scoring::kIdentity,
                       module.name());
  }

  const JsonValue problem = config["problem_type"];
  if (problem.equals(R"("regression")")) return use_scoring(reading, Scoring::kIdentity, problem.name());
  if (problem.equals(R"("multi_label_classification")"))
    return use_scoring(reading, Scoring::kSigmoid, problem.name());
  problem.require_if_present(R"("single_label_classification")", "which is not implemented");
  use_scoring(reading, reading.model.config.labels == 1 ? Scoring::kSigmoid : Scoring::kSoftmax,
              "the number of labels");
}

void read_classifier(Reading& reading, const ClassifierNames& names) {
  const Location& location = reading.location;
  const size_t width = reading.model.config.width;
  auto& head = reading.model.head.emplace<ClassifierHead>();
  reading.model.config.head = HeadKind::kClassifier;
  if (!names.pooler.empty()) {
    const std::string pooler(names.pooler);
    head.pooler = reading.tensors.take_affine(
        pooler[0] == '.' ? location.module + pooler.substr(1) : location.outer() + pooler, {width, width});
    head.pooler_activation = names.activation;
  }
  head.output = reading.tensors.take_affine(location.outer().append(names.output), {Tensors::kAny, width});
  refuse_tensors_under(reading,
                       location.outer().append(names.output.substr(0, names.output.find('.'))).append("."));
  head.labels = read_labels(reading, head.output.weight.rows);
  read_scoring(reading);
}

// A class of the user's own, with tensors that the library's class lacks, computes its logits in another way.
void refuse_own_classifier(const Reading& reading, const JsonValue& architecture) {
  if (names_class_of(reading.config, reading.family())) return;
  for (const std::string& name : reading.tensors.left_over(reading.location.outer())) {
    if (name.starts_with(reading.location.module)) continue;
    architecture.refuse("a class that transformers does not have, and it may use the tensor " + name +
                        ". --pooling none converts the encoder alone");
  }
}

}  // namespace

std::vector<std::string> read_labels(Reading& reading, size_t count) {
  const JsonValue names = reading.config["id2label"];
  const bool complete = names.members().size() == count;
  std::vector<std::string> labels;
  for (size_t i = 0; i < count; ++i) {
    const std::string id = std::to_string(i);
    if (names && !(complete && names[id]))
      names.refuse("which does not name the classifier's " + std::to_string(count) + " outputs");
    labels.push_back(names ? names[id].text() : "LABEL_" + id);
  }
  if (!names) reading.require_size(count, "num_labels");
  reading.model.config.labels = count;
  reading.report("labels", count, names ? names.name() : "the weights");
  return labels;
}

void read_head(Reading& reading, const ClassifierNames& classifier) {
  const bool is_cross_encoder = read_transformer_module(reading);
  if (reading.flags.pooling == "none") return;
  check_model_settings(reading);
  if (read_pooling(reading) || classifier.output.empty()) return;

  // Only the config can tell this head from a token classifier's, which has the same names.
  const std::vector<JsonValue> classes = reading.config["architectures"].elements();
  const auto named = std::ranges::find_if(
      classes, [&](const JsonValue& name) { return name.text().ends_with(classifier.architecture); });
  if (named == classes.end() && !is_cross_encoder) return;
  read_classifier(reading, classifier);
  if (named != classes.end()) refuse_own_classifier(reading, *named);
}

}  // namespace enc8::tools
