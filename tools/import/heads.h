#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "import/reading.h"

namespace enc8::tools {

// The names of `count` classes, from the config or else LABEL_0 and so on. Sets Config::labels.
std::vector<std::string> read_labels(Reading& reading, size_t count);

// The mode that --pooling names, unless that is "none" or left out.
std::optional<PoolingMode> chosen_pooling(const ImportFlags& flags);

// Each makes `head` the model's, and reports it. A classifier's last step gives its logits; its labels and
// scoring come from the config.
void use_embedder(Reading& reading, FloatHead head, const std::string& origin);
void use_classifier(Reading& reading, FloatHead head, HeadKind kind = HeadKind::kClassifier);

// For a setting that holds one of transformers' names.
HeadActivation head_activation_named(const JsonValue& setting);

// The step that takes rows of `inputs` to logits. `module` is beside the encoder's.
HeadStep read_output_step(Reading& reading, std::string_view module, size_t inputs);

// A family's heads for the tasks of transformers.
struct TaskHeads {
  std::string_view classifier;  // how the name of its class for whole samples ends
  // Gives the pooling and the steps of that classifier. A model of texts is also asked for
  // HeadKind::kTokenClassifier and kQuestionAnswering.
  std::function<FloatHead(HeadKind kind)> read;
};

// Takes the pooling that the flags or sentence-transformers ask for, or else the head of the checkpoint's
// class. A model of images that has neither embeds them as its first token.
void read_head(Reading& reading, const TaskHeads& heads = {});

// The same for heads like BERT's, whose classifier is output(activation(pooler(first token))).
struct ClassifierNames {
  std::string_view architecture;  // how the name of its class ends
  std::string_view pooler;  // empty if it has none; starts with '.' if it is inside the encoder's module
  HeadActivation activation;
  std::string_view output;
};
void read_head(Reading& reading, const ClassifierNames& classifier);

}  // namespace enc8::tools
