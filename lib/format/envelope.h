#pragma once

// The checks of a file that need no knowledge of what a model is.

#include <cstddef>
#include <span>

#include "enc8/status.h"

namespace enc8::detail {

// The identifier, the alignment, the size and the version.
Status verify_envelope(std::span<const std::byte> file);

// For a file that has passed that: proves that each offset stays inside it. The values are still unchecked.
Status verify_structure(std::span<const std::byte> file);

}  // namespace enc8::detail
