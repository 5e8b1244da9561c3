#include <algorithm>
#include <vector>

#include "convert/writer.h"

namespace enc8::tools {
namespace {

schema::Task task_of(HeadKind kind) {
  switch (kind) {
    case HeadKind::kClassifier: return schema::Task::Classify;
    case HeadKind::kTokenClassifier: return schema::Task::Tag;
    case HeadKind::kQuestionAnswering: return schema::Task::Answer;
    default: return schema::Task::Embed;
  }
}

Offset<schema::HeadStep> write_step(Writer& writer, const HeadStep& step) {
  const auto norm = step.norm ? writer.norm(*step.norm) : 0;
  const auto shortcut = step.shortcut ? writer.dense(*step.shortcut) : 0;
  const auto linear = step.linear ? writer.dense(*step.linear) : 0;
  return schema::CreateHeadStep(writer.builder(), linear,
                                static_cast<schema::HeadActivation>(step.activation), step.residual, shortcut,
                                norm, step.epsilon, step.normalize);
}

}  // namespace

std::pair<schema::Head, Offset<void>> write_head(Writer& writer, const FloatModel& model) {
  const Config& config = model.config;
  if (config.head_outputs() == 0) return {schema::Head::NONE, 0};
  const FloatHead& head = model.head;
  flatbuffers::FlatBufferBuilder& builder = writer.builder();

  std::vector<Offset<schema::Prompt>> prompts(head.prompts.size());
  std::ranges::transform(head.prompts, prompts.begin(), [&](const FloatPrompt& prompt) {
    const auto text = builder.CreateString(prompt.text);
    return schema::CreatePrompt(builder, builder.CreateString(prompt.name), text);
  });
  std::vector<Offset<flatbuffers::String>> labels(head.labels.size());
  std::ranges::transform(head.labels, labels.begin(),
                         [&](const std::string& label) { return builder.CreateString(label); });
  std::vector<Offset<schema::HeadStep>> steps(head.steps.size());
  for (size_t i = steps.size(); i-- > 0;) steps[i] = write_step(writer, head.steps[i]);
  std::vector<schema::PoolingMode> modes(head.pooling.size());
  std::ranges::transform(head.pooling, modes.begin(),
                         [](PoolingMode mode) { return static_cast<schema::PoolingMode>(mode); });

  return {schema::Head::Readout,
          schema::CreateReadoutDirect(builder, task_of(config.head), &modes, head.prefix_tokens,
                                      head.skip_prompt, &steps, config.head_outputs(), &labels,
                                      static_cast<schema::Scoring>(config.scoring), &prompts,
                                      head.default_prompt.empty() ? nullptr : head.default_prompt.c_str())
              .Union()};
}

}  // namespace enc8::tools
