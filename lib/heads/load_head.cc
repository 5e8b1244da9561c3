// Takes a head from a model file. Format 1's two kinds are special cases of the present one.

#include <algorithm>

#include "heads/head.h"
#include "nn/load.h"

namespace enc8::detail {
namespace {

constexpr size_t kMaxSteps = 64;

void add_mode(Loader& load, Pooling& pooling, schema::PoolingMode mode) {
  load.require(pooling.mode_count < Pooling::kMaxModes, "the pooling", "has too many modes");
  const auto checked = load.choice<schema::PoolingMode>(mode, "the pooling mode");
  if (load.status()) pooling.mode_list[pooling.mode_count++] = checked;
}

// make(i, inputs) returns step i. Returns the last step's outputs.
template <class Make>
size_t load_steps(Loader& load, Head& head, size_t count, const Make& make) {
  load.require(count <= kMaxSteps, "the head", "has too many steps");
  size_t length = head.widest = head.pooling.width * std::max<size_t>(head.pooling.mode_count, 1);
  head.steps = load.memory().objects(load.status() ? count : 0, [&](size_t i) {
    const HeadStep step = make(i, length);
    length = step.outputs;
    if (i + 1 < count || !step.writes_answer(head.outputs)) head.widest = std::max(head.widest, length);
    return step;
  });
  return length;
}

HeadStep load_linear_step(Loader& load, const schema::Dense* from, size_t inputs,
                          schema::HeadActivation activation) {
  HeadStep step = {.outputs = inputs,
                   .activation = load.choice<schema::HeadActivation>(activation, "the head's activation")};
  if (from) {
    step.outputs = load.size(from->bias()->size(), Head::kMaxOutputs, "the number of a head's outputs");
    step.linear = load_float_matrix(load, *from, step.outputs, inputs, "the head");
  }
  return step;
}

HeadStep load_step(Loader& load, const schema::HeadStep& from, size_t inputs) {
  HeadStep step = load_linear_step(load, from.linear(), inputs, from.activation());
  step.residual = from.residual();
  load.require(from.shortcut() ? step.residual : !step.residual || step.outputs == inputs,
               "the head's shortcut", "does not fit its step");
  if (from.shortcut())
    step.shortcut = load_float_matrix(load, *from.shortcut(), step.outputs, inputs, "the head's shortcut");
  if (from.norm()) {
    const float epsilon = load.positive(from.epsilon(), "the head's epsilon");
    step.norm = load_norm(load, *from.norm(), step.outputs, epsilon, "the head's norm");
  }
  step.normalize = from.normalize();
  return step;
}

void load_embedder(Loader& load, const schema::Pooling& from, Head& head, Config& config) {
  config.head = HeadKind::kPooling;
  head.outputs = config.width;
  add_mode(load, head.pooling, from.mode());
  load_steps(load, head, 1, [&](size_t, size_t inputs) {
    return HeadStep{.outputs = inputs, .normalize = from.normalize()};
  });
}

void load_classifier(Loader& load, const schema::Classifier& from, Head& head, Config& config) {
  config.head = HeadKind::kClassifier;
  config.scoring = load.choice<Scoring>(from.scoring(), "the classifier's scoring");
  head.outputs = from.labels()->size();
  add_mode(load, head.pooling, schema::PoolingMode::FirstToken);
  const size_t logits = load_steps(load, head, 2, [&](size_t i, size_t inputs) {
    const bool activates = i == 0 && from.pooler();
    return load_linear_step(load, i == 0 ? from.pooler() : from.output(), inputs,
                            activates ? from.pooler_activation() : schema::HeadActivation::Identity);
  });
  load.require(logits == head.outputs, "the classifier", "does not have a label for each output");
}

void load_readout(Loader& load, const schema::Readout& from, Head& head, Config& config) {
  constexpr HeadKind kKinds[] = {HeadKind::kPooling, HeadKind::kClassifier, HeadKind::kTokenClassifier,
                                 HeadKind::kQuestionAnswering};
  config.head = kKinds[load.choice<size_t>(from.task(), "the head's task")];
  config.scoring = load.choice<Scoring>(from.scoring(), "the classifier's scoring");
  head.outputs = load.size(from.outputs(), Head::kMaxOutputs, "the number of a head's outputs");
  for (const schema::PoolingMode mode : *from.pooling()) add_mode(load, head.pooling, mode);
  load.require(head.pools() == (from.task() <= schema::Task::Classify), "the pooling",
               "does not fit the task");
  head.pooling.prefix_tokens = from.prefix_tokens();
  head.pooling.skip_prompt = from.skip_prompt();

  const size_t length = load_steps(load, head, from.steps()->size(), [&](size_t i, size_t inputs) {
    return load_step(load, *from.steps()->Get(static_cast<flatbuffers::uoffset_t>(i)), inputs);
  });
  load.require(head.outputs <= length, "the head", "has more outputs than its last step");
  load.require(config.head == HeadKind::kPooling || from.labels()->size() == head.outputs, "the classifier",
               "does not have a label for each output");
  load.require(config.head != HeadKind::kQuestionAnswering || head.outputs == 2, "the head for answers",
               "does not have two outputs");
  config.prompts = from.prompts()->size();
}

}  // namespace

std::optional<Head> load_head(Loader& load, const schema::Model& file, Config& config) {
  Head head = {.pooling = {.width = config.width}};
  if (const auto* readout = file.head_as_Readout()) {
    load_readout(load, *readout, head, config);
  } else if (const auto* embedder = file.head_as_Pooling()) {
    load_embedder(load, *embedder, head, config);
  } else if (const auto* classifier = file.head_as_Classifier()) {
    load_classifier(load, *classifier, head, config);
  } else {
    load.require(file.head_type() == schema::Head::NONE, "the head", "is missing or of an unknown kind");
    return std::nullopt;
  }
  (config.head == HeadKind::kPooling ? config.embedding_size : config.labels) = head.outputs;
  return head;
}

}  // namespace enc8::detail
