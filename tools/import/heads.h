#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "import/reading.h"

namespace enc8::tools {

// A family's classification head.
struct ClassifierNames {
  std::string_view architecture;  // how the name of its class ends
  std::string_view pooler;  // empty if it has none; starts with '.' if it is inside the encoder's module
  PoolerActivation activation;
  std::string_view output;
};

// The names of `count` classes, from the config or else LABEL_0 and so on. Sets Config::labels.
std::vector<std::string> read_labels(Reading& reading, size_t count);

// Takes the pooling that the flags or sentence-transformers ask for, or else the family's classifier if the
// checkpoint is of that class. Without names, the family has no classifier.
void read_head(Reading& reading, const ClassifierNames& classifier = {});

}  // namespace enc8::tools
