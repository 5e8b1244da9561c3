#pragma once

#include <cstddef>

#include "import/reading.h"

namespace enc8::tools {

// What a user's own model adds to its tokens.
struct OwnPositions {
  Weights table;
  bool sinusoid = false;     // in place of the table
  size_t count = 0;          // zero for any
  bool batch_first = false;  // whether the tensor's shape shows that
};

// Follows --add-positions. A stored sinusoid becomes a computed one, since it often has thousands of rows.
OwnPositions read_own_positions(Reading& reading);

}  // namespace enc8::tools
