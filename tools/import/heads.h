#pragma once

#include <string_view>

#include "import/reading.h"

namespace enc8::tools {

// A family's classification head.
struct ClassifierNames {
  std::string_view architecture;  // how the name of its class ends
  std::string_view pooler;  // empty if it has none; starts with '.' if it is inside the encoder's module
  PoolerActivation activation;
  std::string_view output;
};

// Takes the pooling that the flags or sentence-transformers ask for, or else the family's classifier if the
// checkpoint is of that class. Without names, the family has no classifier.
void read_head(Reading& reading, const ClassifierNames& classifier = {});

}  // namespace enc8::tools
