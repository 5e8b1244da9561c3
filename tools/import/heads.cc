#include "import/heads.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "import/leftovers.h"
#include "import/sentence_modules.h"
#include "import/sentence_transformers.h"
#include "import/stack.h"

namespace enc8::tools {
namespace {

void report_pooling(Reading& reading, const FloatHead& head, const std::string& origin) {
  constexpr std::array kNames = {"mean",          "first token", "max",         "sum / sqrt(length)",
                                 "weighted mean", "last token",  "second token"};
  std::string modes;
  for (const PoolingMode mode : head.pooling)
    modes.append(modes.empty() ? "" : ", ").append(kNames.at(static_cast<size_t>(mode)));
  reading.report("pooling", modes, origin);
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

// A cross-encoder whose modules give its logits. The Transformer's config knows nothing of them.
void use_scorer(Reading& reading, FloatHead head) {
  Config& config = reading.model.config;
  config.head = HeadKind::kClassifier;
  config.labels = head.length(config.width);
  for (size_t i = 0; i < config.labels; ++i) head.labels.push_back("LABEL_" + std::to_string(i));
  report_pooling(reading, head, "modules.json");
  reading.report("labels", config.labels, "modules.json");
  read_scoring(reading);
  reading.model.head = std::move(head);
}

// --pooling chooses the mode. The modules that follow the pooling stay.
bool read_pooled_head(Reading& reading) {
  const std::optional<PoolingMode> chosen = chosen_pooling(reading.flags);
  std::optional<FloatHead> head = read_sentence_modules(reading, chosen);
  if (!head && chosen) head = FloatHead{.pooling = {*chosen}};
  if (!head) return false;
  if (modules_give_scores(reading)) {
    use_scorer(reading, std::move(*head));
  } else {
    use_embedder(reading, std::move(*head), chosen ? "--pooling" : "modules.json");
  }
  return true;
}

FloatHead read_bert_head(Reading& reading, const ClassifierNames& names, HeadKind kind) {
  const Location& location = reading.location;
  const size_t width = reading.model.config.width;
  if (kind != HeadKind::kClassifier) {
    return {.steps = {read_output_step(
                reading, kind == HeadKind::kTokenClassifier ? "classifier" : "qa_outputs", width)}};
  }
  FloatHead head = {.pooling = {PoolingMode::kFirstToken}};
  if (!names.pooler.empty()) {
    const std::string pooler(names.pooler);
    const std::string module =
        pooler[0] == '.' ? location.module + pooler.substr(1) : location.outer() + pooler;
    head.steps.push_back(
        {.linear = reading.tensors.take_affine(module, {width, width}), .activation = names.activation});
  }
  head.steps.push_back(read_output_step(reading, names.output, width));
  return head;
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

// Only the config can tell these heads apart, since their tensors have the same names.
bool read_task_head(Reading& reading, const TaskHeads& heads, bool is_cross_encoder) {
  if (!heads.read) return false;
  std::vector<std::pair<std::string_view, HeadKind>> tasks = {{heads.classifier, HeadKind::kClassifier}};
  // Own classes for these tasks often decode in their own way, as with a CRF.
  if (reading.model.config.input == InputKind::kTokens && !is_cross_encoder &&
      names_class_of(reading.config, reading.family())) {
    tasks.emplace_back("ForTokenClassification", HeadKind::kTokenClassifier);
    tasks.emplace_back("ForQuestionAnswering", HeadKind::kQuestionAnswering);
  }
  for (const auto& [ending, kind] : tasks) {
    for (const JsonValue& name : reading.config["architectures"].elements()) {
      if (!name.text().ends_with(ending)) continue;
      use_classifier(reading, heads.read(kind), kind);
      refuse_own_classifier(reading, name);
      return true;
    }
  }
  if (is_cross_encoder) use_classifier(reading, heads.read(HeadKind::kClassifier));
  return is_cross_encoder;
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

std::optional<PoolingMode> chosen_pooling(const ImportFlags& flags) {
  if (flags.pooling == "mean") return PoolingMode::kMean;
  if (flags.pooling == "max") return PoolingMode::kMax;
  if (flags.pooling == "first") return PoolingMode::kFirstToken;
  if (flags.pooling == "last") return PoolingMode::kLastToken;
  return std::nullopt;
}

void use_embedder(Reading& reading, FloatHead head, const std::string& origin) {
  Config& config = reading.model.config;
  config.head = HeadKind::kPooling;
  config.embedding_size = head.length(config.width);
  report_pooling(reading, head, origin);
  const std::string steps_origin = head.steps.empty() ? origin : "modules.json";
  for (const HeadStep& step : head.steps) {
    if (step.linear) reading.report("dense", step.linear->weight.rows, steps_origin);
  }
  reading.report("normalize", !head.steps.empty() && head.steps.back().normalize ? "yes" : "no",
                 steps_origin);
  reading.model.head = std::move(head);
}

void use_classifier(Reading& reading, FloatHead head, HeadKind kind) {
  Config& config = reading.model.config;
  config.head = kind;
  const size_t outputs = head.length(config.width);
  if (kind == HeadKind::kQuestionAnswering) {
    if (outputs != 2)
      throw Error("the head for answers has ", outputs, " outputs, and not a start and an end");
    head.labels = {"start", "end"};
    config.labels = outputs;
    reading.report("head", "question answering", reading.config["architectures"].name());
  } else {
    head.labels = read_labels(reading, outputs);
  }
  if (kind == HeadKind::kTokenClassifier)
    reading.report("head", "token classifier", reading.config["architectures"].name());
  if (kind == HeadKind::kClassifier) read_scoring(reading);
  reading.model.head = std::move(head);
}

HeadActivation head_activation_named(const JsonValue& setting) {
  if (setting.text() == "tanh") return HeadActivation::kTanh;
  switch (activation_named(setting.text(), setting.name())) {
    case Activation::kRelu: return HeadActivation::kRelu;
    case Activation::kGeluTanh: return HeadActivation::kGeluTanh;
    case Activation::kSilu: return HeadActivation::kSilu;
    case Activation::kGelu: break;
  }
  return HeadActivation::kGelu;
}

HeadStep read_output_step(Reading& reading, std::string_view module, size_t inputs) {
  const std::string outer = reading.location.outer();
  const HeadStep step = {
      .linear = reading.tensors.take_affine(outer + std::string(module), {Tensors::kAny, inputs})};
  refuse_tensors_under(reading, outer + std::string(module.substr(0, module.find('.'))) + ".");
  return step;
}

void read_head(Reading& reading, const TaskHeads& heads) {
  const bool is_cross_encoder = read_transformer_module(reading);
  if (reading.flags.pooling == "none") return;
  check_model_type(reading);
  if (!read_pooled_head(reading) && !read_task_head(reading, heads, is_cross_encoder) &&
      reading.model.config.input == InputKind::kPixels) {
    use_embedder(reading, {.pooling = {PoolingMode::kFirstToken}}, "the default for images");
  }
  read_model_settings(reading);
}

void read_head(Reading& reading, const ClassifierNames& classifier) {
  read_head(reading, TaskHeads{classifier.architecture,
                               [&](HeadKind kind) { return read_bert_head(reading, classifier, kind); }});
}

}  // namespace enc8::tools
